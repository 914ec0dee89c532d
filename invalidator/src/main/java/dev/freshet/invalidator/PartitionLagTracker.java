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
  private static final Duration MAX_STEP = Duration.ofSeconds(1);

  private long goalOffset;
  private Duration lag = Duration.ZERO;

  /** Records that {@code step} was spent on reaching {@code position}, and returns the lag. */
  Duration update(Duration step, long position, long end) {
    if (position >= goalOffset || end < goalOffset) {
      goalOffset = end;
      lag = Duration.ZERO;
    } else {
      lag = lag.plus(Comparators.min(step, MAX_STEP));
    }
    return lag;
  }
}
