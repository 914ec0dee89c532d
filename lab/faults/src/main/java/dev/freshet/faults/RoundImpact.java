package dev.freshet.faults;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.Collection;
import java.util.function.ToLongFunction;

/** What Freshet's readers saw in one round. */
final class RoundImpact {
  static final String HEADING =
      """
      | Fault, alone | Oldest value, s | Slowest read, s | Failed reads | Peak queries/s | Oldest mark, s | Recovery, s | Flush |
      |---|---|---|---|---|---|---|---|\
      """;

  private final FaultRound round;
  private final Multiset<Long> queriesBySecond = HashMultiset.create();
  private long stalest;
  private long slowest;
  private long failed;

  RoundImpact(FaultRound round) {
    this.round = round;
  }

  /** Returns the worst of each figure, as a row of a table. */
  static String row(Collection<RoundImpact> all) {
    return "| %s | %.1f | %.1f | %d | %d | %.1f | %.1f | %s |"
        .formatted(
            all.iterator().next().round.name(),
            worst(all, each -> each.stalest) / 1e9,
            worst(all, each -> each.slowest) / 1e9,
            worst(all, each -> each.failed),
            worst(
                all,
                each ->
                    each.queriesBySecond.entrySet().stream()
                        .mapToLong(Multiset.Entry::getCount)
                        .max()
                        .orElse(0)),
            worst(all, each -> each.round.maxLag().toNanos()) / 1e9,
            worst(all, each -> each.round.recovery().toNanos()) / 1e9,
            all.stream().anyMatch(each -> each.round.flushed()) ? "yes" : "no");
  }

  FaultRound round() {
    return round;
  }

  void accept(HistoryEvent event, CommitLog commitLog) {
    if (event.kind() == HistoryEvent.Kind.QUERY) {
      queriesBySecond.add(NANOSECONDS.toSeconds(event.start()));
    } else if (event.kind() == HistoryEvent.Kind.FAILED_READ) {
      failed++;
    } else if (event.kind() == HistoryEvent.Kind.READ
        && event.cache() != HistoryEvent.Cache.ASIDE) {
      stalest = Math.max(stalest, commitLog.nanosStale(event, event.start()));
      slowest = Math.max(slowest, event.end() - event.start());
    }
  }

  private static long worst(Collection<RoundImpact> all, ToLongFunction<RoundImpact> figure) {
    return all.stream().mapToLong(figure).max().orElseThrow();
  }
}
