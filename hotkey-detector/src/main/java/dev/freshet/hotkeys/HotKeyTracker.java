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
 * Says which keys of one partition are hot. A key is so from when it reaches its threshold until it
 * has stayed under half of that for a while.
 */
final class HotKeyTracker {
  static final Duration COOLING = Duration.ofSeconds(5);

  /** Every client fetches the list, so only the busiest are on it. */
  static final int MOST_LISTED = 256;

  /** Further keys wait for a place. A hot one is in most reports, so it soon gets one. */
  private static final int MOST_WATCHED = 50_000;

  private final Function<EntryName, Optional<Integer>> thresholds;
  private final Map<EntryName, ReadRateWindow> windows = new HashMap<>();

  /** For each hot key, when it last had half its threshold. */
  private final Map<EntryName, Long> warmAt = new HashMap<>();

  HotKeyTracker(Function<EntryName, Optional<Integer>> thresholds) {
    this.thresholds = thresholds;
  }

  /** Returns whether a key has become hot. */
  boolean add(KeyCounts report, long now) {
    int before = warmAt.size();
    report.counts().forEach((name, reads) -> add(name, report, reads, now));
    return warmAt.size() > before;
  }

  /** Lets time pass, whether or not reports arrive. */
  void cool(long now) {
    warmAt.replaceAll(
        (name, last) -> 2 * rate(name, now) >= thresholds.apply(name).orElseThrow() ? now : last);
    warmAt.values().removeIf(last -> Math.abs(now - last) >= COOLING.toMillis());
    windows.values().removeIf(window -> window.rate(now) == 0);
  }

  /** Returns the hot keys with their reads a second. */
  Map<EntryName, Long> hot(long now) {
    return KeyCounts.busiest(Maps.asMap(warmAt.keySet(), name -> rate(name, now)), MOST_LISTED);
  }

  private void add(EntryName name, KeyCounts report, long reads, long now) {
    Optional<Integer> threshold = thresholds.apply(name);
    if (threshold.isEmpty() || (windows.size() >= MOST_WATCHED && !windows.containsKey(name))) {
      return;
    }
    ReadRateWindow window = windows.computeIfAbsent(name, unseen -> new ReadRateWindow());
    window.add(report.from(), report.to(), reads, now);
    if (window.rate(now) >= threshold.get()) {
      warmAt.put(name, now);
    }
  }

  private long rate(EntryName name, long now) {
    ReadRateWindow window = windows.get(name);
    return window == null ? 0 : window.rate(now);
  }
}
