package dev.freshet.client.internal.freshness;

import dev.freshet.core.key.EntryName;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Lets a process read its own writes. For each key that the process has written, this keeps a
 * floor: the earliest as-of that later reads of the key may accept. Writers raise the floors and
 * readers check them, on any thread.
 *
 * <p>Past {@link #MOST_NAMES} keys, the oldest are forgotten, and their floor then applies to every
 * key.
 */
public final class LocalWriteTracker {
  private static final int MOST_NAMES = 10_000;

  /** In the order of the writes. This object's monitor guards the map and {@link #forgotten}. */
  private final Map<EntryName, Long> floors = new LinkedHashMap<>();

  private long forgotten = Long.MIN_VALUE;

  /**
   * The highest floor of any key. Most reads already require more, and so skip the lock and the
   * map.
   */
  private volatile long highest = Long.MIN_VALUE;

  public synchronized void note(List<EntryName> names, long floor) {
    highest = Math.max(highest, floor);
    for (EntryName name : names) {
      floors.remove(name);
      floors.put(name, highest);
    }
    for (Iterator<Long> oldest = floors.values().iterator();
        floors.size() > MOST_NAMES;
        oldest.remove()) {
      forgotten = oldest.next();
    }
  }

  public synchronized void noteAll(long floor) {
    highest = Math.max(highest, floor);
    forgotten = highest;
    floors.clear();
  }

  /** Whether a value with this as-of may be older than this process's last write of the key. */
  public boolean outdate(EntryName name, long asOf) {
    return asOf < highest && asOf < floor(List.of(name));
  }

  /**
   * Returns the requirement, raised if necessary to include this process's writes of these keys.
   */
  public FreshnessRequirement raise(
      FreshnessRequirement requirement, Supplier<List<EntryName>> names) {
    return requirement.asks(highest) ? requirement : requirement.atLeast(floor(names.get()));
  }

  private synchronized long floor(List<EntryName> names) {
    long floor = forgotten;
    for (EntryName name : names) {
      floor = Math.max(floor, floors.getOrDefault(name, floor));
    }
    return floor;
  }
}
