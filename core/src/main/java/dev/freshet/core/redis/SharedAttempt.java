package dev.freshet.core.redis;

import dev.freshet.core.TimeSource;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One try at something slow, such as connecting, which all callers share. Once a try has failed,
 * callers get that failure at once while the next runs, so a server that hangs stalls nobody twice.
 */
final class SharedAttempt<T> {
  private static final Duration PAUSE = Duration.ofMillis(200);

  /** An older failure says nothing about now, and callers wait for the new try. */
  private static final Duration FAILURE_LIFE = Duration.ofSeconds(2);

  private final CompletableFuture<T> outcome;
  private final CompletableFuture<T> meanwhile;
  private final TimeSource time;
  private volatile long endedAt;

  SharedAttempt(CompletableFuture<T> work, @Nullable SharedAttempt<T> previous, TimeSource time) {
    this.time = time;
    this.outcome = work.whenComplete((value, failure) -> endedAt = time.tick());
    this.meanwhile =
        previous != null && previous.hasFailed() && !previous.endedBefore(FAILURE_LIFE)
            ? previous.outcome
            : outcome;
  }

  /** Returns what a caller should get now. */
  CompletableFuture<T> result() {
    return outcome.isDone() ? outcome : meanwhile;
  }

  CompletableFuture<T> outcome() {
    return outcome;
  }

  boolean hasFailed() {
    return outcome.isCompletedExceptionally();
  }

  /** Whether it has ended, and long enough ago for another try not to be a busy loop. */
  boolean mayBeRepeated() {
    return endedBefore(PAUSE);
  }

  boolean endedBefore(Duration age) {
    return outcome.isDone() && time.tick() - endedAt > age.toNanos();
  }
}
