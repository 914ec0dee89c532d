package dev.freshet.warmer.internal.job;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;

/**
 * Sizes batches, and the rests between them. A batch should load quickly, since readers of its keys
 * wait for it, and its values are all in memory.
 */
public final class BatchPacer {
  private static final int FIRST_SIZE = 16;
  private static final Duration QUICK = Duration.ofMillis(50);
  private static final Duration LONG = Duration.ofMillis(200);

  /** A load is slow if it is not short, and takes this many times the usual for each key. */
  private static final int SLOW_FACTOR = 3;

  private static final Duration SHORT = Duration.ofMillis(100);

  /** For each slow load, so that what has become normal is at last taken for that. */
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

  /** The rate is in keys a second; a batch has a tenth of that at most. */
  public BatchPacer(OptionalInt rate, int mostPerBatch) {
    this.rate = rate;
    this.mostPerBatch = Math.min(mostPerBatch, Math.max(1, rate.orElse(Integer.MAX_VALUE) / 10));
    this.size = Math.min(FIRST_SIZE, this.mostPerBatch);
  }

  int batchSize() {
    return size;
  }

  /**
   * Returns the rest after a batch: what keeps the rate or, if the database has slowed down, the
   * load's time multiplied by how much it has.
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

  /** Returns the rest after a failure, which doubles until a batch succeeds. */
  Duration afterFailure() {
    Duration rest = restAfterFailure;
    restAfterFailure = Collections.min(List.of(rest.multipliedBy(2), LONGEST_REST_AFTER_FAILURE));
    size = Math.max(1, size / 2);
    return rest;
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
