package dev.freshet.client;

import dev.freshet.core.entry.Lease;
import dev.freshet.core.mark.Mark;
import org.jspecify.annotations.Nullable;

/**
 * A key that this process is about to load.
 *
 * @param generation the one read before the load
 * @param lease null if Redis gave none, so that the result will not be stored
 */
record Claim<K>(Key<K> key, long generation, @Nullable Lease lease) {
  static <K> Claim<K> withoutLease(Key<K> key) {
    return new Claim<>(key, Mark.NO_GENERATION, null);
  }

  static <K> Claim<K> under(Lease lease, Key<K> key, Mark mark) {
    return new Claim<>(key, Rules.generationFor(mark, key.shape()), lease);
  }
}
