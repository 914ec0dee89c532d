package dev.freshet.server.wiring;

import dev.freshet.core.Exceptions;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Asks all shards at once. */
public final class AllShardsQuery {
  private AllShardsQuery() {}

  /** Returns each shard's own reply, in slot order; throws if not even the slot map can be had. */
  public static <T> Map<Shard, CompletableFuture<T>> ask(
      ShardRouter shards, Function<ShardConnection, CompletableFuture<T>> question) {
    return shards.askAll(question).join();
  }

  /** Returns the reply of the first shard that gives one; throws if none does. */
  public static <T> T any(
      ShardRouter shards, Function<ShardConnection, CompletableFuture<T>> question) {
    Collection<CompletableFuture<T>> replies = ask(shards, question).values();
    return replies.stream()
        .filter(reply -> failure(reply).isEmpty())
        .findFirst()
        .orElse(replies.iterator().next())
        .join();
  }

  /** Waits for a reply, and returns why it failed if it did. */
  public static Optional<String> failure(CompletableFuture<?> reply) {
    return reply
        .handle((value, failure) -> Optional.ofNullable(failure).map(Exceptions::describe))
        .join();
  }
}
