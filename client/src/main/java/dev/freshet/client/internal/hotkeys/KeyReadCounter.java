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
  private static final int SLOT_BITS = 12;

  private final AtomicReferenceArray<@Nullable CountedKey> slots =
      new AtomicReferenceArray<>(1 << SLOT_BITS);

  /** The hash multiplier. It changes with each drain, so that no two keys collide for long. */
  private volatile int multiplier = newMultiplier();

  private record CountedKey(EntryName name, AtomicLong reads, AtomicLong collisions) {
    CountedKey(EntryName name, long reads) {
      this(name, new AtomicLong(reads), new AtomicLong());
    }

    long netReads() {
      return reads.get() - collisions.get();
    }
  }

  public void add(EntryName name, long reads) {
    int first = (name.hashCode() * multiplier) >>> (Integer.SIZE - SLOT_BITS);
    int second = first ^ 1;
    CountedKey one = slots.get(first);
    CountedKey other = slots.get(second);
    if (one != null && one.name().equals(name)) {
      one.reads().addAndGet(reads);
    } else if (other != null && other.name().equals(name)) {
      other.reads().addAndGet(reads);
    } else if (one == null || (other != null && one.netReads() <= other.netReads())) {
      competeForSlot(first, one, name, reads);
    } else {
      competeForSlot(second, other, name, reads);
    }
  }

  /** Returns the counts, and resets them. */
  public Map<EntryName, Long> drain() {
    multiplier = newMultiplier();
    Map<EntryName, Long> counts = new HashMap<>();
    for (int slot = 0; slot < slots.length(); slot++) {
      CountedKey occupant = slots.get(slot);
      if (occupant != null && slots.compareAndSet(slot, occupant, null)) {
        counts.merge(occupant.name(), occupant.reads().get(), Long::sum);
      }
    }
    return counts;
  }

  private void competeForSlot(int slot, @Nullable CountedKey occupant, EntryName name, long reads) {
    if (occupant == null || occupant.collisions().addAndGet(reads) > occupant.reads().get()) {
      slots.compareAndSet(slot, occupant, new CountedKey(name, reads));
    }
  }

  private static int newMultiplier() {
    return ThreadLocalRandom.current().nextInt() | 1;
  }
}
