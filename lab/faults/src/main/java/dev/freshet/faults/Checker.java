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
final class Checker {
  private static final int MOST_EXAMPLES = 5;

  private final String promise;
  private final Predicate<Event> concerns;
  private final Predicate<Event> breaks;
  private final List<Event> examples = new ArrayList<>();
  private long checked;
  private long violations;

  private Checker(String promise, Predicate<Event> concerns, Predicate<Event> breaks) {
    this.promise = promise;
    this.concerns = concerns;
    this.breaks = breaks;
  }

  static Checker boundedStaleness(Ledger ledger) {
    return withinTheBound("Bounded staleness", ledger, cache -> cache != Event.Cache.ASIDE);
  }

  /** It is expected to find violations, which shows that the run can. */
  static Checker cacheAside(Ledger ledger) {
    return withinTheBound(
        "Cache-aside with CDC deletes, by the same bound",
        ledger,
        cache -> cache == Event.Cache.ASIDE);
  }

  static Checker readYourWrites(Ledger ledger) {
    return new Checker(
        "Read your writes",
        event -> event.kind() == Event.Kind.FRESH_READ,
        read -> ledger.nanosStale(read, read.since()) > 0);
  }

  static Checker noStuckEntry(Ledger ledger) {
    return new Checker(
        "No stuck entry",
        event -> event.kind() == Event.Kind.SWEEP_READ && event.source() != Source.LOADER,
        read -> ledger.nanosStale(read, read.since()) > 0);
  }

  /**
   * In each sweep, threads of all applications miss one new key together. A later load may be the
   * bound's doing.
   */
  static Checker oneLoad() {
    ListMultimap<Integer, Long> starts = ArrayListMultimap.create();
    return new Checker(
        "One load",
        event -> event.kind() == Event.Kind.LOAD && event.key() < 0,
        load -> {
          boolean again =
              starts.get(load.key()).stream()
                  .anyMatch(other -> Math.abs(load.start() - other) < Items.BOUND.toNanos() / 2);
          starts.put(load.key(), load.start());
          return again;
        });
  }

  /** No read or write fails unless the database does, and the loads of a process are capped. */
  static Checker doNoHarm(Predicate<Event> databaseWasStruck) {
    Set<Event.Kind> failures = EnumSet.of(Event.Kind.FAILED_READ, Event.Kind.FAILED_WRITE);
    Set<Event.Kind> others = EnumSet.of(Event.Kind.LOAD, Event.Kind.READ, Event.Kind.WRITE);
    return new Checker(
        "Do no harm",
        event ->
            event.cache() != Event.Cache.ASIDE
                && (failures.contains(event.kind()) || others.contains(event.kind())),
        event ->
            event.kind() == Event.Kind.LOAD
                ? event.version() > Items.MOST_LOADS
                : failures.contains(event.kind()) && !databaseWasStruck.test(event));
  }

  void see(Event event) {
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

  List<Event> examples() {
    return examples;
  }

  private static Checker withinTheBound(String name, Ledger ledger, Predicate<Event.Cache> caches) {
    return new Checker(
        name,
        event -> event.kind() == Event.Kind.READ && caches.test(event.cache()),
        read -> ledger.nanosStale(read, read.start()) > Items.BOUND.toNanos());
  }
}
