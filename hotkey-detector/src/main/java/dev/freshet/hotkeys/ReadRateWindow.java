package dev.freshet.hotkeys;

import java.time.Duration;
import java.util.Arrays;

/**
 * One key's reads in the last two seconds, in 100 ms buckets. Reads are bucketed by when the
 * clients made them, not by when the report arrived, so a backlog of reports does not look like a
 * spike.
 */
final class ReadRateWindow {
  static final Duration PAST = Duration.ofSeconds(2);

  /**
   * How far the window extends past now, for reports forwarded by a detector whose clock is ahead.
   */
  private static final Duration FUTURE = Duration.ofSeconds(1);

  private static final int BUCKET_MILLIS = 100;

  /**
   * The number of consecutive buckets over which a rate is measured. The span is short, so that a
   * spike is found quickly. Yet a key that reaches the threshold rate over this span has had at
   * least half of the threshold's reads within one second, however bursty they were, with a margin
   * for sampling error.
   */
  private static final int BUCKETS_PER_RATE = 6;

  private final float[] reads = new float[(int) (PAST.plus(FUTURE).toMillis() / BUCKET_MILLIS)];

  /** The bucket at index 0, counted from the epoch. */
  private long firstBucket;

  /** Spreads reads evenly over the time in which they were counted. */
  void add(long from, long to, long count, long now) {
    slide(now);
    long begin = Math.min(from, to - 1);
    for (int i = 0; i < reads.length; i++) {
      long start = (firstBucket + i) * BUCKET_MILLIS;
      long overlap = Math.min(to, start + BUCKET_MILLIS) - Math.max(begin, start);
      if (overlap > 0) {
        reads[i] += (float) count * overlap / (to - begin);
      }
    }
  }

  /** Returns the reads per second in the window's busiest 600 ms. */
  long rate(long now) {
    slide(now);
    double maxSum = 0;
    double sum = 0;
    for (int i = 0; i < reads.length; i++) {
      sum += reads[i] - (i < BUCKETS_PER_RATE ? 0.0 : reads[i - BUCKETS_PER_RATE]);
      maxSum = Math.max(maxSum, sum);
    }
    return Math.round(maxSum * 1_000 / (BUCKETS_PER_RATE * BUCKET_MILLIS));
  }

  private void slide(long now) {
    long oldest = (now - PAST.toMillis()) / BUCKET_MILLIS;
    // A clock that was set back clears the window.
    int passed =
        (int) (oldest < firstBucket ? reads.length : Math.min(oldest - firstBucket, reads.length));
    System.arraycopy(reads, passed, reads, 0, reads.length - passed);
    Arrays.fill(reads, reads.length - passed, reads.length, 0);
    firstBucket = oldest;
  }
}
