package dev.freshet.client.internal.hotkeys;

import dev.freshet.core.key.EntryName;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Counts reads by key, in fixed memory and without locks. A key has two places to choose from. If
 * both are taken, it wears down the weaker tenant, and moves in once that has had more rivals than
 * reads. So busy keys stay, and races and evictions lose reads but never invent any.
 */
public final class KeyReadCounter {
  private static final int PLACE_BITS = 12;

  private final AtomicReferenceArray<@Nullable CountedKey> places =
      new AtomicReferenceArray<>(1 << PLACE_BITS);

  /** It changes with each drain, so that no two keys are rivals for long. */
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

  /** Returns the counts, and starts afresh. */
  public Map<EntryName, Long> drain() {
    multiplier = newMultiplier();
    Map<EntryName, Long> counts = new HashMap<>();
    for (int place = 0; place < places.length(); place++) {
      CountedKey tenant = places.get(place);
      if (tenant != null && places.compareAndSet(place, tenant, null)) {
        counts.merge(tenant.name(), tenant.reads().get(), Long::sum);
      }
    }
    return counts;
  }

  private void contest(int place, @Nullable CountedKey tenant, EntryName name, long reads) {
    if (tenant == null || tenant.rivals().addAndGet(reads) > tenant.reads().get()) {
      places.compareAndSet(place, tenant, new CountedKey(name, reads));
    }
  }

  private static int newMultiplier() {
    return ThreadLocalRandom.current().nextInt() | 1;
  }
}
