package dev.freshet.server;

import dev.freshet.core.Failures;
import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.Shards;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Asks all shards at once. */
final class EveryShard {
  private EveryShard() {}

  /** Returns each shard's own reply, in slot order; throws if not even the slot map can be had. */
  static <T> Map<Shard, CompletableFuture<T>> ask(
      Shards shards, Function<Link, CompletableFuture<T>> question) {
    return shards.askAll(question).join();
  }

  /** Returns the reply of the first shard that gives one; throws if none does. */
  static <T> T any(Shards shards, Function<Link, CompletableFuture<T>> question) {
    Collection<CompletableFuture<T>> replies = ask(shards, question).values();
    return replies.stream()
        .filter(reply -> failure(reply).isEmpty())
        .findFirst()
        .orElse(replies.iterator().next())
        .join();
  }

  /** Waits for a reply, and returns why it failed if it did. */
  static Optional<String> failure(CompletableFuture<?> reply) {
    return reply
        .handle((value, failure) -> Optional.ofNullable(failure).map(Failures::describe))
        .join();
  }
}
