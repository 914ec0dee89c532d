package dev.freshet.server.status;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import dev.freshet.auditor.TerminalText;
import dev.freshet.core.ops.LoadCounterId;
import dev.freshet.core.ops.LoadCounterId.LoadMeasure;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * One cache's counts of findings that only grow, for the metrics.
 *
 * @param unvouched the unvouched and unshared loads, by the label of the reason
 * @param invalidated the invalidated entries that were loaded again, for the {@link #MAX_TABLES}
 *     tables that have the most
 */
public record LoadTotals(Map<String, Long> unvouched, Map<String, Long> invalidated) {
  /** The limit on the tables that one cache's metric has as labels. */
  public static final int MAX_TABLES = 20;

  /** Takes the totals of one cache's counters. */
  static LoadTotals of(Map<LoadCounterId, Long> totals) {
    Map<String, Long> unvouched = new TreeMap<>();
    Map<String, Long> invalidated = new HashMap<>();
    totals.forEach(
        (counter, total) -> {
          LoadFinding finding = counter.finding();
          if (finding == null) {
            return;
          }
          if (counter.measure() == LoadMeasure.REASON) {
            unvouched.merge(finding.kind().label(), total, Long::sum);
          } else if (finding.kind() == FindingKind.INVALIDATED) {
            invalidated.merge(TerminalText.of(finding.subject()), total, Long::sum);
          }
        });
    return new LoadTotals(
        unvouched,
        invalidated.entrySet().stream()
            .sorted(
                Map.Entry.<String, Long>comparingByValue()
                    .reversed()
                    .thenComparing(Map.Entry::getKey))
            .limit(MAX_TABLES)
            .collect(toImmutableMap(Map.Entry::getKey, Map.Entry::getValue)));
  }
}
