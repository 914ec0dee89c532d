package dev.freshet.core.redis;

import dev.freshet.core.TimeSource;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a slow operation, such as connecting, which all callers share. If the previous
 * attempt failed recently, callers get that failure at once while this attempt runs. So a server
 * that hangs stalls callers only during the first attempt.
 */
final class SharedConnectAttempt<T> {
  private static final Duration RETRY_DELAY = Duration.ofMillis(200);

  /** A failure older than this is not reused, and callers wait for the new attempt. */
  private static final Duration FAILURE_MAX_AGE = Duration.ofSeconds(2);

  private final CompletableFuture<T> outcome;
  private final CompletableFuture<T> interimResult;
  private final TimeSource time;
  private volatile long endedAt;

  SharedConnectAttempt(
      CompletableFuture<T> work, @Nullable SharedConnectAttempt<T> previous, TimeSource time) {
    this.time = time;
    this.outcome = work.whenComplete((value, failure) -> endedAt = time.tick());
    this.interimResult =
        previous != null && previous.hasFailed() && !previous.endedLongerAgoThan(FAILURE_MAX_AGE)
            ? previous.outcome
            : outcome;
  }

  /**
   * Returns this attempt's outcome or, while the attempt is running, a recent failure of the
   * previous one.
   */
  CompletableFuture<T> result() {
    return outcome.isDone() ? outcome : interimResult;
  }

  CompletableFuture<T> outcome() {
    return outcome;
  }

  boolean hasFailed() {
    return outcome.isCompletedExceptionally();
  }

  /** True if the attempt ended long enough ago that retrying is not a busy loop. */
  boolean mayRetry() {
    return endedLongerAgoThan(RETRY_DELAY);
  }

  boolean endedLongerAgoThan(Duration age) {
    return outcome.isDone() && time.tick() - endedAt > age.toNanos();
  }
}
