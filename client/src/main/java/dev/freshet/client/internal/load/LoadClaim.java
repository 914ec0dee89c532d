package dev.freshet.client.internal.load;

import dev.freshet.client.internal.freshness.FreshnessPolicy;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.mark.Mark;
import org.jspecify.annotations.Nullable;

/**
 * A key that this process is about to load.
 *
 * @param mark the mark that was read before the load; null if the read does not use the cache at
 *     all
 * @param lease null if Redis gave no lease, so that the result will not be stored
 */
public record LoadClaim<K>(EncodedKey<K> key, @Nullable Mark mark, @Nullable Lease lease) {
  public static <K> LoadClaim<K> uncached(EncodedKey<K> key) {
    return new LoadClaim<>(key, null, null);
  }

  public static <K> LoadClaim<K> withoutLease(EncodedKey<K> key, Mark mark) {
    return new LoadClaim<>(key, mark, null);
  }

  public static <K> LoadClaim<K> under(Lease lease, EncodedKey<K> key, Mark mark) {
    return new LoadClaim<>(key, mark, lease);
  }

  /** Returns the generation that the entry is loaded under. */
  long generation() {
    return mark == null || lease == null
        ? Mark.NO_GENERATION
        : FreshnessPolicy.generationFor(mark, key.shape());
  }
}
