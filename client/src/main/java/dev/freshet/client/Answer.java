package dev.freshet.client;

import dev.freshet.core.entry.Entry;
import org.jspecify.annotations.Nullable;

/**
 * An entry, and the time up to which it reflects every commit.
 *
 * @param loadTick when the load began, if the source is {@link Source#LOADER}
 * @param reservation the place in the near cache that its decoded value may fill
 */
record Answer(
    Entry entry, long asOf, Source source, long loadTick, NearCache.@Nullable Slot reservation) {
  static Answer loaded(Entry entry, long loadTick) {
    return new Answer(entry, entry.header().loadedAt(), Source.LOADER, loadTick, null);
  }

  static Answer fromRedis(Entry entry, long asOf, NearCache.@Nullable Slot reservation) {
    return new Answer(entry, asOf, Source.REDIS, 0, reservation);
  }
}
