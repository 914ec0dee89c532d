package dev.freshet.core.hot;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The last answer to a question that is asked now and then, and never twice at a time. */
final class PolledValue<T> {
  private final Supplier<CompletableFuture<T>> question;
  private final long pauseNanos;
  private volatile T latest;

  // Both are guarded by this object's monitor.
  private CompletableFuture<Void> asking = completedFuture(null);
  private long askedAt;

  PolledValue(T initial, Duration pause, Supplier<CompletableFuture<T>> question) {
    this.latest = initial;
    this.question = question;
    this.pauseNanos = pause.toNanos();
    this.askedAt = System.nanoTime() - pauseNanos;
  }

  T latest() {
    return latest;
  }

  /** Asks again if that is due. A failure leaves the last answer in place. */
  synchronized CompletableFuture<Void> refresh() {
    long now = System.nanoTime();
    if (asking.isDone() && now - askedAt >= pauseNanos) {
      askedAt = now;
      asking = question.get().thenAccept(answer -> latest = answer);
    }
    return asking;
  }
}
