package dev.freshet.client.internal.hotkeys;

import dev.freshet.core.key.EntryName;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Counts reads by key, in fixed memory and without locks. Any thread may call it.
 *
 * <p>Each key hashes to two slots. If other keys occupy both, the read counts as a collision
 * against the weaker occupant, which is the one with fewer reads net of collisions. The new key
 * takes over the slot once the occupant has more collisions than reads. So busy keys stay. Races
 * and evictions can lose reads, but never add any.
 */
public final class KeyReadCounter {
  private static final int PLACE_BITS = 12;

  private final AtomicReferenceArray<@Nullable CountedKey> places =
      new AtomicReferenceArray<>(1 << PLACE_BITS);

  /** The hash multiplier. It changes with each drain, so that no two keys collide for long. */
  private volatile int multiplier = newMultiplier();

  private record CountedKey(EntryName name, AtomicLong reads, AtomicLong rivals) {
    CountedKey(EntryName name, long reads) {
      this(name, new AtomicLong(reads), new AtomicLong());
    }

    long strength() {
      return reads.get() - rivals.get();
    }
  }

  public void add(EntryName name, long reads) {
    int first = (name.hashCode() * multiplier) >>> (Integer.SIZE - PLACE_BITS);
    int second = first ^ 1;
    CountedKey one = places.get(first);
    CountedKey other = places.get(second);
    if (one != null && one.name().equals(name)) {
      one.reads().addAndGet(reads);
    } else if (other != null && other.name().equals(name)) {
      other.reads().addAndGet(reads);
    } else if (one == null || (other != null && one.strength() <= other.strength())) {
      contest(first, one, name, reads);
    } else {
      contest(second, other, name, reads);
    }
  }

  /** Returns the counts, and resets them. */
  public Map<EntryName, Long> drain() {
    multiplier = newMultiplier();
    Map<EntryName, Long> counts = new HashMap<>();
    for (int slot = 0; slot < places.length(); slot++) {
      CountedKey occupant = places.get(slot);
      if (occupant != null && places.compareAndSet(slot, occupant, null)) {
        counts.merge(occupant.name(), occupant.reads().get(), Long::sum);
      }
    }
    return counts;
  }

  private void contest(int slot, @Nullable CountedKey occupant, EntryName name, long reads) {
    if (occupant == null || occupant.rivals().addAndGet(reads) > occupant.reads().get()) {
      places.compareAndSet(slot, occupant, new CountedKey(name, reads));
    }
  }

  private static int newMultiplier() {
    return ThreadLocalRandom.current().nextInt() | 1;
  }
}
