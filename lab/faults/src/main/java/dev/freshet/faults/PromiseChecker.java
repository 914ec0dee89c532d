package dev.freshet.faults;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.freshet.client.Source;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Checks a history against one promise, using only what the writers and readers recorded. */
final class PromiseChecker {
  private static final int MAX_EXAMPLES = 5;

  private final String promise;
  private final Predicate<HistoryEvent> concerns;
  private final Predicate<HistoryEvent> breaks;
  private final List<HistoryEvent> examples = new ArrayList<>();
  private long checked;
  private long violations;

  private PromiseChecker(
      String promise, Predicate<HistoryEvent> concerns, Predicate<HistoryEvent> breaks) {
    this.promise = promise;
    this.concerns = concerns;
    this.breaks = breaks;
  }

  static PromiseChecker boundedStaleness(CommitLog commitLog) {
    return withinTheBound(
        "Bounded staleness", commitLog, cache -> cache != HistoryEvent.Cache.ASIDE);
  }

  /**
   * Checks plain cache-aside against the same bound. This checker is expected to find violations,
   * which shows that the run can detect them.
   */
  static PromiseChecker cacheAside(CommitLog commitLog) {
    return withinTheBound(
        "Cache-aside with CDC deletes, by the same bound",
        commitLog,
        cache -> cache == HistoryEvent.Cache.ASIDE);
  }

  static PromiseChecker readYourWrites(CommitLog commitLog) {
    return new PromiseChecker(
        "Read your writes",
        event -> event.kind() == HistoryEvent.Kind.FRESH_READ,
        read -> commitLog.nanosStale(read, read.since()) > 0);
  }

  static PromiseChecker noStuckEntry(CommitLog commitLog) {
    return new PromiseChecker(
        "No stuck entry",
        event -> event.kind() == HistoryEvent.Kind.SWEEP_READ && event.source() != Source.LOADER,
        read -> commitLog.nanosStale(read, read.since()) > 0);
  }

  /**
   * Checks that concurrent misses share one load. In each sweep, threads of all applications miss
   * one new key together. Two loads of that key are a violation only if they start within half the
   * bound of each other, because the bound itself may force a later load.
   */
  static PromiseChecker oneLoad() {
    ListMultimap<Integer, Long> starts = ArrayListMultimap.create();
    return new PromiseChecker(
        "One load",
        event -> event.kind() == HistoryEvent.Kind.LOAD && event.key() < 0,
        load -> {
          boolean again =
              starts.get(load.key()).stream()
                  .anyMatch(
                      other -> Math.abs(load.start() - other) < ItemTable.BOUND.toNanos() / 2);
          starts.put(load.key(), load.start());
          return again;
        });
  }

  /**
   * Checks that no read or write fails unless the database does, and that no process exceeds {@code
   * max-loads}.
   */
  static PromiseChecker doNoHarm(Predicate<HistoryEvent> databaseWasFaulty) {
    Set<HistoryEvent.Kind> failures =
        EnumSet.of(HistoryEvent.Kind.FAILED_READ, HistoryEvent.Kind.FAILED_WRITE);
    Set<HistoryEvent.Kind> others =
        EnumSet.of(HistoryEvent.Kind.LOAD, HistoryEvent.Kind.READ, HistoryEvent.Kind.WRITE);
    return new PromiseChecker(
        "Do no harm",
        event ->
            event.cache() != HistoryEvent.Cache.ASIDE
                && (failures.contains(event.kind()) || others.contains(event.kind())),
        event ->
            event.kind() == HistoryEvent.Kind.LOAD
                ? event.version() > ItemTable.MAX_LOADS
                : failures.contains(event.kind()) && !databaseWasFaulty.test(event));
  }

  void check(HistoryEvent event) {
    if (concerns.test(event)) {
      checked++;
      if (breaks.test(event) && ++violations <= MAX_EXAMPLES) {
        examples.add(event);
      }
    }
  }

  String promise() {
    return promise;
  }

  long checked() {
    return checked;
  }

  long violations() {
    return violations;
  }

  List<HistoryEvent> examples() {
    return examples;
  }

  private static PromiseChecker withinTheBound(
      String name, CommitLog commitLog, Predicate<HistoryEvent.Cache> caches) {
    return new PromiseChecker(
        name,
        event -> event.kind() == HistoryEvent.Kind.READ && caches.test(event.cache()),
        read -> commitLog.nanosStale(read, read.start()) > ItemTable.BOUND.toNanos());
  }
}
