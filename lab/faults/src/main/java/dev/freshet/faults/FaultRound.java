package dev.freshet.faults;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;

/**
 * The record of one round: zero or more overlapping faults, from their injection until they were
 * repaired and the caches were swept.
 *
 * @param databaseRecoveredAt when the applications' connection pools had recovered, or {@code
 *     start} if no fault affected the pools
 * @param recovery the time from the end of the last fault until every mark had passed that moment
 */
record FaultRound(
    List<Fault> faults,
    long start,
    long databaseRecoveredAt,
    Duration recovery,
    Duration maxLag,
    boolean flushed) {
  /** Returns whether this round's faults may have made a database call fail at this time. */
  boolean databaseMayFailAt(long time) {
    return time >= start && time < databaseRecoveredAt;
  }

  String name() {
    return faults.isEmpty() ? "none" : faults.stream().map(Fault::name).collect(joining(" + "));
  }
}
