package dev.freshet.hotkeys;

import com.google.common.collect.Maps;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.key.EntryName;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Decides which keys of one partition are hot. A key becomes hot when its read rate reaches its
 * cache's threshold, and stays hot until the rate has been below half of the threshold for {@link
 * #COOL_DOWN}. Not thread-safe: each {@link HotKeyProcessor} has its own tracker.
 */
final class HotKeyTracker {
  static final Duration COOL_DOWN = Duration.ofSeconds(5);

  /** Every client fetches the hot list, so only this many of the busiest keys are listed. */
  static final int MAX_LISTED_KEYS = 256;

  /**
   * At this limit, new keys are ignored until a tracked key goes idle. A hot key appears in most
   * reports, so it is soon tracked.
   */
  private static final int MAX_TRACKED_KEYS = 50_000;

  private final Function<EntryName, Optional<Integer>> thresholds;
  private final Map<EntryName, ReadRateWindow> windows = new HashMap<>();

  /** For each hot key, the last time at which its rate was at least half of its threshold. */
  private final Map<EntryName, Long> lastBusyAt = new HashMap<>();

  HotKeyTracker(Function<EntryName, Optional<Integer>> thresholds) {
    this.thresholds = thresholds;
  }

  /** Adds a report's counts, and returns whether any key has just become hot. */
  boolean add(KeyCounts report, long now) {
    int before = lastBusyAt.size();
    report.counts().forEach((name, reads) -> add(name, report, reads, now));
    return lastBusyAt.size() > before;
  }

  /**
   * Drops keys that have cooled down or gone idle. Call it regularly, even if no report arrives.
   */
  void expire(long now) {
    lastBusyAt.replaceAll(
        (name, last) -> 2 * rate(name, now) >= thresholds.apply(name).orElseThrow() ? now : last);
    lastBusyAt.values().removeIf(last -> Math.abs(now - last) >= COOL_DOWN.toMillis());
    windows.values().removeIf(window -> window.rate(now) == 0);
  }

  /** Returns the busiest hot keys, with their reads per second. */
  Map<EntryName, Long> hotKeys(long now) {
    return KeyCounts.busiest(
        Maps.asMap(lastBusyAt.keySet(), name -> rate(name, now)), MAX_LISTED_KEYS);
  }

  private void add(EntryName name, KeyCounts report, long reads, long now) {
    Optional<Integer> threshold = thresholds.apply(name);
    if (threshold.isEmpty() || (windows.size() >= MAX_TRACKED_KEYS && !windows.containsKey(name))) {
      return;
    }
    ReadRateWindow window = windows.computeIfAbsent(name, unseen -> new ReadRateWindow());
    window.add(report.from(), report.to(), reads, now);
    if (window.rate(now) >= threshold.get()) {
      lastBusyAt.put(name, now);
    }
  }

  private long rate(EntryName name, long now) {
    ReadRateWindow window = windows.get(name);
    return window == null ? 0 : window.rate(now);
  }
}
