package dev.freshet.faults;

import dev.freshet.core.mark.ShardMark;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.CompletionException;
import java.time.Duration;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import java.util.concurrent.CancellationException;
import dev.freshet.sandbox.Traffic;
import java.util.List;

/** Follows the marks, to know when Freshet claims to have recovered. No checker uses them. */
final class Lookout implements AutoCloseable {
  private final Deployment deployment;
  private final Shards shards;
  private final AtomicLong longestLag = new AtomicLong();
  private final Traffic looks;

  /** By the wall clock: every shard's mark has passed it, and listed every cache. */
  private volatile long caughtUpTo;

  Lookout(Deployment deployment) {
    this.deployment = deployment;
    this.shards = new Shards(deployment);
    this.looks = new Traffic(10, List.of(shards), this::look);
  }

  void awaitCaughtUp() {
    long now = System.currentTimeMillis();
    Waiting.until("the marks move", () -> caughtUpTo > now);
  }

  /** Returns the greatest age of the oldest mark since the last call. */
  Duration takeLongestLag() {
    return Duration.ofMillis(longestLag.getAndSet(0));
  }

  @Override
  public void close() {
    try (shards) {
      looks.close();
    }
  }

  private void look(Shards redis) {
    long oldest;
    try {
      oldest = redis.askAll(ShardMark::read).join().values().stream().map(CompletableFuture::join).mapToLong(this::timeOf).min().orElseThrow();
    } catch (CompletionException | CancellationException away) {
      oldest = 0;
    }
    caughtUpTo = Math.max(caughtUpTo, oldest);
    longestLag.accumulateAndGet(System.currentTimeMillis() - caughtUpTo, Math::max);
  }

  private long timeOf(ShardMark mark) {
    return deployment.caches().values().stream()
        .map(cache -> mark.of(cache.fingerprint()).coverage())
        .mapToLong(coverage -> coverage == null ? 0 : coverage.time())
        .min()
        .orElseThrow();
  }
}
