package dev.freshet.invalidator;

import com.google.common.collect.Comparators;
import java.time.Duration;

/**
 * Measures how far {@link InvalidationConsumer} lags in one partition, for {@code max-lag}. The
 * tracker notes the partition's end offset as a goal, and the lag is the processing time spent so
 * far on reaching that goal. Once the goal is reached, the current end becomes the next goal.
 */
final class PartitionLagTracker {
  /**
   * The most that one step adds to the lag. A longer step was a pause of this process, or a wait
   * for a shard that has since failed.
   */
  private static final Duration LONGEST_STEP = Duration.ofSeconds(1);

  private long goal;
  private Duration worked = Duration.ZERO;

  /** Records that {@code step} was spent on reaching {@code position}, and returns the lag. */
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
