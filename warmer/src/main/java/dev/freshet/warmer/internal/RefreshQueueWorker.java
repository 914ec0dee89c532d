package dev.freshet.warmer.internal;

import dev.freshet.client.internal.WarmableCache;
import dev.freshet.core.entry.RefreshQueue;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.warmer.internal.job.BatchPause;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import dev.freshet.warmer.internal.job.TaskScheduler;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;

/**
 * Reloads the changed keys that the invalidator queues for a cache with {@code on-change: refresh}.
 * A {@link TaskScheduler} calls it on one of the warmer's refresh threads. Each queued key is taken
 * by only one process, so processes share the queue without a lock.
 */
public final class RefreshQueueWorker<K> implements TaskScheduler.RecurringTask {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(20);
  private static final int MAX_KEYS_PER_STEP = 1_000;

  private final WarmableCache<K> cache;
  private final Fingerprint fingerprint;
  private final RefreshQueue queue;
  private final PacedBatchLoader<K> batchLoader;

  public RefreshQueueWorker(WarmableCache<K> cache, OptionalInt rate) {
    this.cache = cache;
    this.fingerprint = cache.settings().fingerprint();
    this.queue = new RefreshQueue(cache.shards(), fingerprint);
    this.batchLoader = new PacedBatchLoader<>(cache, rate, 0, progress -> {});
  }

  @Override
  public Duration interval() {
    return POLL_INTERVAL;
  }

  @Override
  public void step() throws InterruptedException {
    List<EntryName> names = queue.take(MAX_KEYS_PER_STEP).join();
    if (names.isEmpty()) {
      return;
    }
    // Any shard's mark gives the key shape. Use the first key's shard, which was answering just
    // now.
    Mark mark =
        cache
            .shards()
            .ask(
                cache.shards().keyOf(names.get(0)),
                connection -> Mark.read(connection, fingerprint))
            .join();
    if (mark.coverage() != null) {
      batchLoader.load(
          batchLoader.keysOf(
              mark.coverage().shape(), names.stream().map(EntryName::parts).toList()),
          BatchPause::sleep);
    }
  }

  @Override
  public String toString() {
    return "refresh of cache '" + fingerprint.cache() + "'";
  }
}
