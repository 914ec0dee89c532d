package dev.freshet.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.client.Source;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each checker finds the history that breaks its promise, and passes the one just short of it. */
class CheckerTest {
  private static final long BOUND = Items.BOUND.toNanos();

  /** The writer of version 3 heard back before that of version 2. Row 8 came and went. */
  private final Ledger ledger =
      new Ledger(
          List.of(
              at(Event.Kind.WRITE, 7, 2, 150),
              at(Event.Kind.WRITE, 7, 3, 100),
              at(Event.Kind.ROW, 8, 1, 100),
              at(Event.Kind.DELETE_BEGUN, 8, Event.DELETED, 3 * BOUND),
              at(Event.Kind.WRITE, 8, Event.DELETED, 4 * BOUND)));

  @Test
  void boundedStaleness() {
    assertFinds(
        Checker.boundedStaleness(ledger),
        List.of(
            at(Event.Kind.READ, 7, 1, 100 + BOUND),
            at(Event.Kind.READ, 7, 3, 9 * BOUND),
            at(Event.Kind.READ, 8, Event.ABSENT, 3 * BOUND + 1),
            at(Event.Kind.READ, 8, 1, 5 * BOUND)),
        List.of(
            at(Event.Kind.READ, 7, 1, 101 + BOUND),
            at(Event.Kind.READ, 8, Event.ABSENT, 2 * BOUND),
            at(Event.Kind.READ, 8, 1, 5 * BOUND + 1)));
  }

  @Test
  void readYourWrites() {
    assertFinds(
        Checker.readYourWrites(ledger),
        List.of(at(Event.Kind.FRESH_READ, 7, 2, 99), at(Event.Kind.FRESH_READ, 7, 3, 101)),
        List.of(at(Event.Kind.FRESH_READ, 7, 2, 101)));
  }

  @Test
  void noStuckEntry() {
    assertFinds(
        Checker.noStuckEntry(ledger),
        List.of(at(Event.Kind.SWEEP_READ, 8, 1, 101)),
        List.of(at(Event.Kind.SWEEP_READ, 8, Event.ABSENT, 101)));
  }

  @Test
  void oneLoad() {
    assertFinds(
        Checker.oneLoad(),
        List.of(
            at(Event.Kind.LOAD, -1, 1, 1),
            at(Event.Kind.LOAD, -2, 1, 2),
            at(Event.Kind.LOAD, -2, 1, BOUND)),
        List.of(at(Event.Kind.LOAD, -1, 1, 3)));
  }

  @Test
  void doNoHarm() {
    assertFinds(
        Checker.doNoHarm(event -> event.start() == 1),
        List.of(at(Event.Kind.FAILED_READ, 7, 0, 1), at(Event.Kind.LOAD, 7, Items.MOST_LOADS, 2)),
        List.of(
            at(Event.Kind.FAILED_READ, 7, 0, 2),
            at(Event.Kind.FAILED_WRITE, 7, 0, 2),
            at(Event.Kind.LOAD, 7, Items.MOST_LOADS + 1, 1)));
  }

  @Test
  void aHistoryIsReadAsItWasWritten(@TempDir Path folder) throws IOException {
    List<Event> events =
        IntStream.range(0, 10_000)
            .mapToObj(
                i ->
                    new Event(
                        Event.Kind.READ,
                        Event.Cache.SPREAD,
                        i % 2 == 0 ? null : Source.COPY,
                        -i,
                        i,
                        i + 1,
                        i + 2,
                        i + 3))
            .toList();
    History history = new History(folder, Readers.SUFFIX);
    events.forEach(history::add);
    history.flush();

    List<Event> read = new ArrayList<>();
    History.read(folder, Readers.SUFFIX, read::add);

    assertThat(read).isEqualTo(events);
  }

  private static void assertFinds(Checker checker, List<Event> fine, List<Event> wrong) {
    fine.forEach(checker::see);
    wrong.forEach(checker::see);

    assertThat(checker.checked()).isEqualTo(fine.size() + wrong.size());
    assertThat(checker.examples()).isEqualTo(wrong);
  }

  private static Event at(Event.Kind kind, int key, int version, long time) {
    return new Event(kind, Event.Cache.NEAR, null, key, version, time, time, time);
  }
}
