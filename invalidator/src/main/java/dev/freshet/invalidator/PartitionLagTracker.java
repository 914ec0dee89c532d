package dev.freshet.invalidator;

import com.google.common.collect.Comparators;
import java.time.Duration;

/**
 * How far the feed is behind in one partition: for how long it has been working its way to an
 * offset that was once the end.
 */
final class PartitionLagTracker {
  /** A longer step was a pause of this process, or a wait for a shard that has now failed. */
  private static final Duration LONGEST_STEP = Duration.ofSeconds(1);

  private long goal;
  private Duration worked = Duration.ZERO;

  /** Notes that records up to an offset have been worked on for a time, and returns the lag. */
  Duration after(Duration step, long position, long end) {
    if (position >= goal || end < goal) {
      goal = end;
      worked = Duration.ZERO;
    } else {
      worked = worked.plus(Comparators.min(step, LONGEST_STEP));
    }
    return worked;
  }
}
