package dev.freshet.server.status;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.freshet.auditor.TerminalText;
import dev.freshet.core.ops.LoadCounterId.LoadMeasure;
import dev.freshet.core.ops.WindowedCount;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.FindingKind.FindingEffect;
import dev.freshet.core.watch.LoadFinding;
import dev.freshet.server.status.ClientReports.ShardCounter;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one cache's latest loads were seen to do, over all clients. These are the loads of the two
 * {@linkplain WindowedCount#WINDOW windows} that end with the cache's last load. So a cache that
 * has only hits keeps its findings, and a mended mistake goes once loads have run without it. The
 * components' names appear in the JSON of {@code status} and {@code explain}. Each list has the
 * most frequent finding first.
 *
 * @param complete false if a shard did not answer, so that some clients' loads may be missing
 * @param unvouchedLoads the loads that were unvouched or unshared, for another reason than a late
 *     stamp
 * @param tables how changes to each table invalidate the cache's entries
 * @param invalidatedBy for each table, the loads that replaced an entry that it had invalidated
 */
public record RecentLoads(
    boolean complete,
    long loads,
    long lastLoadMs,
    long unvouchedLoads,
    @Nullable Long lastUnvouchedMs,
    List<CountedFinding> tables,
    List<CountedFinding> misdeclared,
    List<CountedFinding> unvouched,
    List<CountedFinding> unshared,
    List<CountedFinding> invalidatedBy) {

  /**
   * A finding, with the number of loads that had it. Its texts are safe to print.
   *
   * @param subject the table or function; empty if the finding is about the load as a whole
   * @param fix empty if nothing is needed
   */
  public record CountedFinding(
      @JsonIgnore FindingKind kind,
      String reason,
      String subject,
      String detail,
      long loads,
      String text,
      String fix) {

    static CountedFinding of(LoadFinding reported, long loads) {
      FindingKind kind = reported.kind();
      String subject = TerminalText.of(reported.subject());
      String detail = TerminalText.of(reported.detail());
      String text = new LoadFinding(kind, subject, detail).text();
      return new CountedFinding(kind, kind.label(), subject, detail, loads, text, kind.fix());
    }
  }

  /** Sums one cache's counters; empty if they count no load. */
  static Optional<RecentLoads> of(List<ShardCounter> counters, boolean complete) {
    Long last = lastTime(counters, LoadMeasure.LOADS);
    if (last == null) {
      return Optional.empty();
    }
    long loads = recentSum(counters, LoadMeasure.LOADS, last);
    Map<LoadFinding, Long> counts = new HashMap<>();
    only(counters, LoadMeasure.FINDING)
        .forEach(
            each ->
                counts.merge(
                    requireNonNull(each.id().finding()), each.count().recentAt(last), Long::sum));
    // A client reads its counters one after another, so a finding may be ahead of its load.
    List<CountedFinding> findings =
        counts.entrySet().stream()
            .filter(each -> each.getValue() > 0)
            .map(each -> CountedFinding.of(each.getKey(), Math.min(loads, each.getValue())))
            .sorted(
                Comparator.<CountedFinding>comparingLong(finding -> -finding.loads())
                    .thenComparing(CountedFinding::text))
            .toList();
    return Optional.of(
        new RecentLoads(
            complete,
            loads,
            last,
            Math.min(loads, recentSum(counters, LoadMeasure.UNVOUCHED, last)),
            lastTime(counters, LoadMeasure.UNVOUCHED),
            withEffect(findings, FindingEffect.INVALIDATES),
            withEffect(findings, FindingEffect.MISDECLARED),
            withEffect(findings, FindingEffect.UNVOUCHED),
            withEffect(findings, FindingEffect.UNSHARED),
            withEffect(findings, FindingEffect.COUNT)));
  }

  /**
   * Whether most loads are unvouched, and that still goes on. A key that is read and stays
   * unvouched is loaded once per bound, so a long time without such a load means that the cause has
   * passed.
   */
  public boolean areMostlyUnvouched(long nowMs, Duration bound) {
    long quiet = 2 * Math.max(WindowedCount.WINDOW.toMillis(), bound.toMillis());
    return 2 * unvouchedLoads > loads && lastUnvouchedMs != null && nowMs - lastUnvouchedMs < quiet;
  }

  /**
   * Returns the most frequent reason for an unvouched or unshared load, other than a late stamp.
   */
  public Optional<CountedFinding> mainObstacle() {
    return Stream.concat(unshared.stream(), unvouched.stream())
        .filter(finding -> finding.kind() != FindingKind.LATE_STAMP)
        .max(Comparator.comparingLong(CountedFinding::loads));
  }

  private static List<CountedFinding> withEffect(List<CountedFinding> all, FindingEffect effect) {
    return all.stream().filter(finding -> finding.kind().effect() == effect).toList();
  }

  private static long recentSum(List<ShardCounter> counters, LoadMeasure measure, long timeMs) {
    return only(counters, measure).mapToLong(each -> each.count().recentAt(timeMs)).sum();
  }

  private static @Nullable Long lastTime(List<ShardCounter> counters, LoadMeasure measure) {
    return only(counters, measure)
        .map(each -> each.count().lastMs())
        .max(Long::compare)
        .orElse(null);
  }

  private static Stream<ShardCounter> only(List<ShardCounter> counters, LoadMeasure measure) {
    return counters.stream().filter(each -> each.id().measure() == measure);
  }
}
