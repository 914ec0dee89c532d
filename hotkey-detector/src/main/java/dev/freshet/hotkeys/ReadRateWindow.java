package dev.freshet.hotkeys;

import java.time.Duration;
import java.util.Arrays;

/**
 * One key's reads in the last two seconds. They are placed at the time when clients made them, so a
 * backlog of reports is no spike.
 */
final class ReadRateWindow {
  static final Duration PAST = Duration.ofSeconds(2);

  /** For a report that a detector whose clock runs ahead has relayed. */
  private static final Duration FUTURE = Duration.ofSeconds(1);

  private static final int BUCKET_MILLIS = 100;

  /**
   * Short, so that a spike is found quickly. Yet a key that reaches the threshold in this time has
   * had half of it within one second, however it bursts and with room for errors of sampling.
   */
  private static final int BUCKETS_PER_RATE = 6;

  private final float[] reads = new float[(int) (PAST.plus(FUTURE).toMillis() / BUCKET_MILLIS)];

  /** The number of the bucket at index 0. */
  private long first;

  /** Spreads reads evenly over the time in which they were counted. */
  void add(long from, long to, long count, long now) {
    slide(now);
    long begin = Math.min(from, to - 1);
    for (int i = 0; i < reads.length; i++) {
      long start = (first + i) * BUCKET_MILLIS;
      long overlap = Math.min(to, start + BUCKET_MILLIS) - Math.max(begin, start);
      if (overlap > 0) {
        reads[i] += (float) count * overlap / (to - begin);
      }
    }
  }

  /** Returns the reads a second in the busiest 600 ms. */
  long rate(long now) {
    slide(now);
    double most = 0;
    double sum = 0;
    for (int i = 0; i < reads.length; i++) {
      sum += reads[i] - (i < BUCKETS_PER_RATE ? 0.0 : reads[i - BUCKETS_PER_RATE]);
      most = Math.max(most, sum);
    }
    return Math.round(most * 1_000 / (BUCKETS_PER_RATE * BUCKET_MILLIS));
  }

  private void slide(long now) {
    long oldest = (now - PAST.toMillis()) / BUCKET_MILLIS;
    // A clock that was set back clears the window.
    int passed = (int) (oldest < first ? reads.length : Math.min(oldest - first, reads.length));
    System.arraycopy(reads, passed, reads, 0, reads.length - passed);
    Arrays.fill(reads, reads.length - passed, reads.length, 0);
    first = oldest;
  }
}
