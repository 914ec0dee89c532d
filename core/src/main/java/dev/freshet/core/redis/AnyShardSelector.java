package dev.freshet.core.redis;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** For requests that any shard can serve. It keeps to a random one, until that fails. */
public final class AnyShardSelector {
  private final ShardRouter shards;
  private final AtomicInteger choice = new AtomicInteger(ThreadLocalRandom.current().nextInt());

  /** Connects to nothing. */
  public AnyShardSelector(ShardRouter shards) {
    this.shards = shards;
  }

  /** Makes one try. After a failure, the next request goes to the next shard. */
  public <T> CompletableFuture<T> ask(Function<ShardConnection, CompletableFuture<T>> request) {
    return shards
        .map()
        .thenApply(SlotMap::shards)
        .thenCompose(all -> shards.link(all.get(Math.floorMod(choice.get(), all.size()))))
        .thenCompose(request)
        .whenComplete(
            (reply, failure) -> {
              if (failure != null) {
                choice.incrementAndGet();
              }
            });
  }
}
