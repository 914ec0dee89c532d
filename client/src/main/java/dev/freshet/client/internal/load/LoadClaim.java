package dev.freshet.client.internal.load;

import dev.freshet.client.internal.freshness.FreshnessPolicy;
import dev.freshet.client.internal.freshness.MarkedRead;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.watch.StampList;
import org.jspecify.annotations.Nullable;

/**
 * A key that this process is about to load.
 *
 * @param mark the mark that was read before the load; null if the read does not use the cache at
 *     all
 * @param lease null if Redis gave no lease, so that the result will not be stored
 * @param earlierStamps those of the entry that the load replaces
 */
public record LoadClaim<K>(
    EncodedKey<K> key, @Nullable Mark mark, @Nullable Lease lease, StampList earlierStamps) {
  public static <K> LoadClaim<K> uncached(EncodedKey<K> key) {
    return new LoadClaim<>(key, null, null, StampList.NONE);
  }

  public static <K> LoadClaim<K> withoutLease(EncodedKey<K> key, Mark mark) {
    return new LoadClaim<>(key, mark, null, StampList.NONE);
  }

  public static <K> LoadClaim<K> replacing(Lease lease, EncodedKey<K> key, MarkedRead read) {
    CacheEntry earlier = read.stored().entry();
    return new LoadClaim<>(
        key, read.mark(), lease, earlier == null ? StampList.NONE : earlier.stamps());
  }

  /** Returns the generation that the entry is loaded under. */
  long generation() {
    return mark == null || lease == null
        ? Mark.NO_GENERATION
        : FreshnessPolicy.generationFor(mark, key.shape());
  }
}
