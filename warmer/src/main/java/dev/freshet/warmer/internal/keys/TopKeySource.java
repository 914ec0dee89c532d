package dev.freshet.warmer.internal.keys;

import dev.freshet.core.hot.TopKeyRanking;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import java.time.Duration;
import java.util.List;

/**
 * The top keys of the hotkey-detector's ranking, for {@code warm.top}. The keys are remembered in
 * memory, because they are needed most just after Redis has lost its data, and the detector takes
 * seconds to write the ranking again.
 */
final class TopKeySource<K> implements KeySource<K> {
  private static final long FETCH_INTERVAL_NANOS = Duration.ofSeconds(10).toNanos();

  /**
   * For this long after a ranking is adopted, a shorter ranking is ignored, on the assumption that
   * some of its partitions have not been written again yet.
   */
  private static final long SHRINK_DELAY_NANOS = Duration.ofMinutes(1).toNanos();

  private final ShardRouter shards;
  private final Fingerprint cache;
  private final int maxKeys;

  // These three fields are guarded by this source's monitor.
  private List<EntryName> topKeys = List.of();
  private long fetchedAt;
  private long adoptedAt;

  TopKeySource(ShardRouter shards, Fingerprint cache, int maxKeys) {
    this.shards = shards;
    this.cache = cache;
    this.maxKeys = maxKeys;
  }

  @Override
  public synchronized boolean isReady() {
    if (topKeys.isEmpty() || System.nanoTime() - fetchedAt >= FETCH_INTERVAL_NANOS) {
      fetch();
    }
    return !topKeys.isEmpty();
  }

  @Override
  public synchronized long estimate(KeyShape shape) {
    return topKeys.size();
  }

  @Override
  public void forEachPage(
      KeyShape shape, String cursor, PacedBatchLoader<K> batchLoader, KeyPageConsumer<K> pages)
      throws InterruptedException {
    pages.accept(batchLoader.keysOf(shape, fetch().stream().map(EntryName::parts).toList()), "");
  }

  private synchronized List<EntryName> fetch() {
    List<EntryName> latest =
        List.copyOf(TopKeyRanking.read(shards, cache, maxKeys).join().keySet());
    fetchedAt = System.nanoTime();
    if (latest.size() >= topKeys.size()
        || (!latest.isEmpty() && fetchedAt - adoptedAt > SHRINK_DELAY_NANOS)) {
      topKeys = latest;
      adoptedAt = fetchedAt;
    }
    return topKeys;
  }
}
