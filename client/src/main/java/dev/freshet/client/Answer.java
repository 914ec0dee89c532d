package dev.freshet.client;

import dev.freshet.core.entry.Entry;
import org.jspecify.annotations.Nullable;

/**
 * An entry, and the time up to which it reflects every commit.
 *
 * @param loadTick when the load began, if the source is {@link Source#LOADER}
 * @param reservation the place in the near cache that its decoded value may fill
 * @param foreign whether it was loaded from elsewhere than the captured tables, and so is for its
 *     own reader only
 */
record Answer(
    Entry entry,
    long asOf,
    Source source,
    long loadTick,
    @Nullable NearReservation reservation,
    boolean foreign) {
  Answer(
      Entry entry, long asOf, Source source, long loadTick, @Nullable NearReservation reservation) {
    this(entry, asOf, source, loadTick, reservation, false);
  }

  static Answer loaded(Entry entry, long loadTick, boolean foreign) {
    return new Answer(entry, entry.header().loadedAt(), Source.LOADER, loadTick, null, foreign);
  }

  static Answer fromRedis(Entry entry, long asOf, @Nullable NearReservation reservation) {
    return new Answer(entry, asOf, Source.REDIS, 0, reservation);
  }
}
