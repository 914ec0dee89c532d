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

/** Sends one query to all shards in parallel. */
public final class AllShardsQuery {
  private AllShardsQuery() {}

  /** Returns each shard's reply, in slot order. Throws if not even the slot map can be read. */
  public static <T> Map<Shard, CompletableFuture<T>> ask(
      ShardRouter shards, Function<ShardConnection, CompletableFuture<T>> query) {
    return shards.askAll(query).join();
  }

  /** Returns the first successful reply, in slot order. Throws if every shard fails. */
  public static <T> T any(
      ShardRouter shards, Function<ShardConnection, CompletableFuture<T>> query) {
    Collection<CompletableFuture<T>> replies = ask(shards, query).values();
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
