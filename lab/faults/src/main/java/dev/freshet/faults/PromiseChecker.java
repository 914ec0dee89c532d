package dev.freshet.faults;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.freshet.client.Source;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Judges a history by one promise, from what writers and readers recorded and nothing else. */
final class PromiseChecker {
  private static final int MOST_EXAMPLES = 5;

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

  static PromiseChecker boundedStaleness(CommitLog ledger) {
    return withinTheBound("Bounded staleness", ledger, cache -> cache != HistoryEvent.Cache.ASIDE);
  }

  /** It is expected to find violations, which shows that the run can. */
  static PromiseChecker cacheAside(CommitLog ledger) {
    return withinTheBound(
        "Cache-aside with CDC deletes, by the same bound",
        ledger,
        cache -> cache == HistoryEvent.Cache.ASIDE);
  }

  static PromiseChecker readYourWrites(CommitLog ledger) {
    return new PromiseChecker(
        "Read your writes",
        event -> event.kind() == HistoryEvent.Kind.FRESH_READ,
        read -> ledger.nanosStale(read, read.since()) > 0);
  }

  static PromiseChecker noStuckEntry(CommitLog ledger) {
    return new PromiseChecker(
        "No stuck entry",
        event -> event.kind() == HistoryEvent.Kind.SWEEP_READ && event.source() != Source.LOADER,
        read -> ledger.nanosStale(read, read.since()) > 0);
  }

  /**
   * In each sweep, threads of all applications miss one new key together. A later load may be the
   * bound's doing.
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

  /** No read or write fails unless the database does, and the loads of a process are capped. */
  static PromiseChecker doNoHarm(Predicate<HistoryEvent> databaseWasStruck) {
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
                ? event.version() > ItemTable.MOST_LOADS
                : failures.contains(event.kind()) && !databaseWasStruck.test(event));
  }

  void see(HistoryEvent event) {
    if (concerns.test(event)) {
      checked++;
      if (breaks.test(event) && ++violations <= MOST_EXAMPLES) {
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
      String name, CommitLog ledger, Predicate<HistoryEvent.Cache> caches) {
    return new PromiseChecker(
        name,
        event -> event.kind() == HistoryEvent.Kind.READ && caches.test(event.cache()),
        read -> ledger.nanosStale(read, read.start()) > ItemTable.BOUND.toNanos());
  }
}
