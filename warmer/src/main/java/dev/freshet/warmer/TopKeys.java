package dev.freshet.warmer;

import dev.freshet.core.hot.Ranking;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Fingerprint;
import java.time.Duration;
import java.util.List;

/**
 * The first keys of the detector's ranking. It remembers them, because they are wanted most just
 * after Redis has lost the ranking, and the detector takes seconds to write it again.
 */
final class TopKeys<K> implements KeySource<K> {
  private static final long FETCH_EVERY_NANOS = Duration.ofSeconds(10).toNanos();

  /** For this long a shorter ranking is taken for one of which parts have yet to return. */
  private static final long DOUBT_NANOS = Duration.ofMinutes(1).toNanos();

  private final Shards shards;
  private final Fingerprint cache;
  private final int most;

  // All are guarded by this source's monitor.
  private List<EntryName> known = List.of();
  private long fetchedAt;
  private long adoptedAt;

  TopKeys(Shards shards, Fingerprint cache, int most) {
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
  public void forEachPage(KeyShape shape, String cursor, Feeder<K> feeder, Pages<K> pages)
      throws InterruptedException {
    pages.accept(feeder.keysOf(shape, fetch().stream().map(EntryName::parts).toList()), "");
  }

  private synchronized List<EntryName> fetch() {
    List<EntryName> latest = List.copyOf(Ranking.read(shards, cache, most).join().keySet());
    fetchedAt = System.nanoTime();
    if (latest.size() >= known.size()
        || (!latest.isEmpty() && fetchedAt - adoptedAt > DOUBT_NANOS)) {
      known = latest;
      adoptedAt = fetchedAt;
    }
    return known;
  }
}
