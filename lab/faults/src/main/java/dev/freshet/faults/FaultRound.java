package dev.freshet.faults;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;

/**
 * Some faults that overlapped, or none, until all was repaired and swept.
 *
 * @param databaseBack when the applications' pools had got over the faults; the start if none
 *     harmed them
 * @param recovery from the end of the last fault until every mark had passed that time
 */
record FaultRound(
    List<Fault> faults,
    long start,
    long databaseBack,
    Duration recovery,
    Duration longestLag,
    boolean flushed) {
  /** Whether a call at this time may have met a database that did not answer. */
  boolean tookTheDatabaseAt(long time) {
    return time >= start && time < databaseBack;
  }

  String name() {
    return faults.isEmpty() ? "none" : faults.stream().map(Fault::name).collect(joining(" + "));
  }
}
