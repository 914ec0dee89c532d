package dev.freshet.warmer.internal.job;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;

/**
 * Chooses the size of each batch, and the pause after it. A batch should load quickly, because
 * readers of its keys wait for the batch, and all of its values are in memory at once. Not
 * thread-safe.
 */
public final class BatchPacer {
  private static final int FIRST_SIZE = 16;
  private static final Duration QUICK = Duration.ofMillis(50);
  private static final Duration LONG = Duration.ofMillis(200);

  /**
   * A load counts as slow if it takes at least {@link #SHORT}, and at least this many times the
   * usual time per key.
   */
  private static final int SLOW_FACTOR = 3;

  private static final Duration SHORT = Duration.ofMillis(100);

  /**
   * Each slow load multiplies the usual time per key by this factor, so that a lasting slowdown
   * eventually counts as normal.
   */
  private static final double HABITUATION = 1.05;

  private static final int MOST_REST_FACTOR = 10;
  private static final Duration FIRST_REST = Duration.ofMillis(100);
  private static final Duration LONGEST_REST_AFTER_FAILURE = Duration.ofSeconds(1);
  private static final Duration LONGEST_REST = Duration.ofSeconds(10);

  private final OptionalInt rate;
  private final int mostPerBatch;
  private int size;
  private double usualNanosPerKey = Double.MAX_VALUE;
  private Duration restAfterFailure = FIRST_REST;

  /** {@code rate} is in keys per second. A batch holds at most a tenth of that many keys. */
  public BatchPacer(OptionalInt rate, int batchSizeLimit) {
    this.rate = rate;
    this.mostPerBatch = Math.min(batchSizeLimit, Math.max(1, rate.orElse(Integer.MAX_VALUE) / 10));
    this.size = Math.min(FIRST_SIZE, this.mostPerBatch);
  }

  int batchSize() {
    return size;
  }

  /**
   * Adjusts the batch size, and returns the pause after a successful batch. The pause is long
   * enough to keep to the rate. If the database has slowed down, the pause is at least the load's
   * time multiplied by the slowdown, up to a limit.
   */
  public Duration after(int loaded, Duration loadTime, Duration batchTime) {
    restAfterFailure = FIRST_REST;
    if (loadTime.compareTo(QUICK) < 0) {
      size = Math.min(mostPerBatch, 2 * size);
    } else if (loadTime.compareTo(LONG) > 0) {
      size = Math.max(1, size / 2);
    }
    if (loaded == 0) {
      return Duration.ZERO;
    }
    long forRate =
        rate.isEmpty() ? 0 : SECONDS.toNanos(loaded) / rate.getAsInt() - batchTime.toNanos();
    return Duration.ofNanos(Math.max(forRate, forSlowness(loaded, loadTime)));
  }

  /**
   * Halves the batch size, and returns the pause after a failed batch. The pause doubles, up to a
   * limit, until a batch succeeds.
   */
  Duration afterFailure() {
    Duration pause = restAfterFailure;
    restAfterFailure = Collections.min(List.of(pause.multipliedBy(2), LONGEST_REST_AFTER_FAILURE));
    size = Math.max(1, size / 2);
    return pause;
  }

  private long forSlowness(int loaded, Duration loadTime) {
    double perKey = (double) Math.max(loadTime.toNanos(), MILLISECONDS.toNanos(1)) / loaded;
    usualNanosPerKey = Math.min(usualNanosPerKey, perKey);
    double slowdown = perKey / usualNanosPerKey;
    if (slowdown < SLOW_FACTOR || loadTime.compareTo(SHORT) < 0) {
      return 0;
    }
    usualNanosPerKey *= HABITUATION;
    return Math.min(
        LONGEST_REST.toNanos(), (long) (loadTime.toNanos() * Math.min(slowdown, MOST_REST_FACTOR)));
  }
}
