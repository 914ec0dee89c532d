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
 * The first keys of the detector's ranking. It remembers them, because they are wanted most just
 * after Redis has lost the ranking, and the detector takes seconds to write it again.
 */
final class TopKeySource<K> implements KeySource<K> {
  private static final long FETCH_EVERY_NANOS = Duration.ofSeconds(10).toNanos();

  /** For this long a shorter ranking is taken for one of which parts have yet to return. */
  private static final long DOUBT_NANOS = Duration.ofMinutes(1).toNanos();

  private final ShardRouter shards;
  private final Fingerprint cache;
  private final int most;

  // All are guarded by this source's monitor.
  private List<EntryName> known = List.of();
  private long fetchedAt;
  private long adoptedAt;

  TopKeySource(ShardRouter shards, Fingerprint cache, int most) {
    this.shards = shards;
    this.cache = cache;
    this.most = most;
  }

  @Override
  public synchronized boolean isReady() {
    if (known.isEmpty() || System.nanoTime() - fetchedAt >= FETCH_EVERY_NANOS) {
      fetch();
    }
    return !known.isEmpty();
  }

  @Override
  public synchronized long estimate(KeyShape shape) {
    return known.size();
  }

  @Override
  public void forEachPage(
      KeyShape shape, String cursor, PacedBatchLoader<K> batchLoader, KeyPages<K> pages)
      throws InterruptedException {
    pages.accept(batchLoader.keysOf(shape, fetch().stream().map(EntryName::parts).toList()), "");
  }

  private synchronized List<EntryName> fetch() {
    List<EntryName> latest = List.copyOf(TopKeyRanking.read(shards, cache, most).join().keySet());
    fetchedAt = System.nanoTime();
    if (latest.size() >= known.size()
        || (!latest.isEmpty() && fetchedAt - adoptedAt > DOUBT_NANOS)) {
      known = latest;
      adoptedAt = fetchedAt;
    }
    return known;
  }
}
