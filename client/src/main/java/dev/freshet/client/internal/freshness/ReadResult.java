package dev.freshet.client.internal.freshness;

import dev.freshet.client.Source;
import dev.freshet.core.entry.CacheEntry;
import org.jspecify.annotations.Nullable;

/**
 * An entry, and the time up to which it reflects every commit.
 *
 * @param loadTick when the load began, if the source is {@link Source#LOADER}
 * @param reservation the slot in the near cache that the decoded value may fill
 * @param foreign whether the entry was loaded from somewhere other than the captured tables, so
 *     that only the reader who loaded it may have it (rule 9)
 */
public record ReadResult(
    CacheEntry entry,
    long asOf,
    Source source,
    long loadTick,
    @Nullable NearCacheReservation reservation,
    boolean foreign) {
  ReadResult(
      CacheEntry entry,
      long asOf,
      Source source,
      long loadTick,
      @Nullable NearCacheReservation reservation) {
    this(entry, asOf, source, loadTick, reservation, false);
  }

  public static ReadResult loaded(CacheEntry entry, long loadTick, boolean foreign) {
    return new ReadResult(entry, entry.header().loadedAt(), Source.LOADER, loadTick, null, foreign);
  }

  public static ReadResult fromRedis(
      CacheEntry entry, long asOf, @Nullable NearCacheReservation reservation) {
    return new ReadResult(entry, asOf, Source.REDIS, 0, reservation);
  }
}
