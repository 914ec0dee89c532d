package dev.freshet.client.internal.freshness;

import dev.freshet.core.key.EntryName;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * For each key that this process has written, the as-of that its reads need from then on. Past its
 * limit it forgets the oldest keys, and every key needs what those did.
 */
public final class LocalWriteTracker {
  private static final int MOST_NAMES = 10_000;

  /** In the order of the writes. Guarded by this object's monitor, as is the next. */
  private final Map<EntryName, Long> floors = new LinkedHashMap<>();

  private long forgotten = Long.MIN_VALUE;

  /** No key needs more, so most reads need not ask which key they are for. */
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

  /** Whether a value as of this time may lack a write of its key. */
  public boolean outdate(EntryName name, long asOf) {
    return asOf < highest && asOf < floor(List.of(name));
  }

  /** Returns a need that also takes in the writes of these keys. */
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
