package dev.freshet.client.internal.load;

import dev.freshet.client.LoadFailedException;
import dev.freshet.client.internal.UnvouchedReason;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.origin.OriginVerifier.OriginVerdict;
import dev.freshet.client.internal.origin.ReaderOrigin;
import dev.freshet.client.internal.state.PerCacheComponents;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.sql.ConnectionOrigin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Turns the values of one load into entries. It is created just before the load, because an entry
 * is dated by the start of its load (rule 7). It also decides whether each entry is vouched for,
 * unvouched, or for its own reader only (rule 9). It runs on the thread that loads.
 */
public final class EntryFactory {
  private final PerCacheComponents cache;
  private final ReaderOrigin origin;
  private final long clockAtStart;
  private final long startTick;

  EntryFactory(PerCacheComponents cache, ReaderOrigin origin) {
    this.cache = cache;
    this.origin = origin;
    this.clockAtStart = cache.time().now();
    this.startTick = cache.time().tick();
  }

  public static void requireWithinLimit(String cache, long valueBytes) {
    if (valueBytes > CacheEntry.MAX_VALUE_BYTES) {
      throw new LoadFailedException(
          cache, "a value is larger than the limit of 64 MiB. Cache it in parts.", null);
    }
  }

  /** Returns a result for each claim, in order. */
  <K> List<ReadResult> toResults(List<LoadClaim<K>> claims, LoadedValues loaded) {
    long loadMillis = cache.time().since(startTick).toMillis();
    long startedAt = cache.freshness().startOfLoad(clockAtStart, startTick);
    Set<ConnectionOrigin> seen = loaded.origins();
    Map<Mark, OriginVerdict> verdicts = new HashMap<>();
    List<ReadResult> results = new ArrayList<>();
    for (int i = 0; i < claims.size(); i++) {
      LoadClaim<K> claim = claims.get(i);
      byte[] value = loaded.values().get(i);
      requireWithinLimit(cache.name(), value == null ? 0 : value.length);
      Mark mark = claim.mark();
      OriginVerdict verdict =
          seen.isEmpty() || mark == null
              ? OriginVerdict.CAPTURED
              : verdicts.computeIfAbsent(mark, same -> origin.note(seen, same));
      boolean captured = verdict == OriginVerdict.CAPTURED;
      Optional<UnvouchedReason> unvouched =
          captured
              ? loaded.unvouched()
              : Optional.of(loaded.unvouched().orElse(UnvouchedReason.UNKNOWN_ORIGIN));
      if (verdict == OriginVerdict.ELSEWHERE) {
        cache.stats().foreignLoads.increment();
      } else if (claim.lease() != null) {
        unvouched.ifPresent(cache.unvouched()::note);
      }
      CacheEntry.Header header =
          new CacheEntry.Header(
              unvouched.isPresent() ? Mark.unvouched(claim.generation()) : claim.generation(),
              startedAt,
              loadMillis,
              unvouched.isPresent()
                  ? cache.freshness().unvouchedExpiry(value == null)
                  : cache.freshness().expiry(value == null),
              captured ? CacheEntry.ANY_ORIGIN : ConnectionOrigin.digestOf(seen));
      CacheEntry entry = CacheEntry.of(header, value, cache.tuning().compressAboveBytes());
      results.add(ReadResult.loaded(entry, startTick, verdict == OriginVerdict.ELSEWHERE));
    }
    return results;
  }
}
