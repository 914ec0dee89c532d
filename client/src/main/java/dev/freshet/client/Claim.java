package dev.freshet.client;

import dev.freshet.core.entry.Lease;
import dev.freshet.core.mark.Mark;
import org.jspecify.annotations.Nullable;

/**
 * A key that this process is about to load.
 *
 * @param mark the one read before the load; null if the read does not use the cache at all
 * @param lease null if Redis gave none, so that the result will not be stored
 */
record Claim<K>(Key<K> key, @Nullable Mark mark, @Nullable Lease lease) {
  static <K> Claim<K> uncached(Key<K> key) {
    return new Claim<>(key, null, null);
  }

  static <K> Claim<K> withoutLease(Key<K> key, Mark mark) {
    return new Claim<>(key, mark, null);
  }

  static <K> Claim<K> under(Lease lease, Key<K> key, Mark mark) {
    return new Claim<>(key, mark, lease);
  }

  /** Returns the generation that the entry is loaded under. */
  long generation() {
    return mark == null || lease == null
        ? Mark.NO_GENERATION
        : Rules.generationFor(mark, key.shape());
  }
}
