package dev.freshet.core.redis;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/**
 * Picks a shard for requests that any shard can serve. Starts with a random shard, and stays with a
 * shard until a request to it fails. Thread-safe.
 */
public final class AnyShardSelector {
  private final ShardRouter shards;
  private final AtomicInteger choice;

  /** Does not connect to Redis. */
  public AnyShardSelector(ShardRouter shards) {
    this.shards = shards;
    this.choice = new AtomicInteger((int) (shards.time().random() * Integer.MAX_VALUE));
  }

  /**
   * Sends a request, without retrying. After a failure, the next request goes to the next shard.
   */
  public <T> CompletableFuture<T> ask(Function<ShardConnection, CompletableFuture<T>> request) {
    return shards
        .map()
        .thenApply(SlotMap::shards)
        .thenCompose(all -> shards.connectionTo(all.get(Math.floorMod(choice.get(), all.size()))))
        .thenCompose(request)
        .whenComplete(
            (reply, failure) -> {
              if (failure != null) {
                choice.incrementAndGet();
              }
            });
  }
}
