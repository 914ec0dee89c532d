package dev.freshet.core.hot;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The latest result of an asynchronous request that is repeated at most once per interval, and
 * never overlaps itself. Thread-safe.
 */
final class PolledValue<T> {
  private final Supplier<CompletableFuture<T>> question;
  private final long pauseNanos;
  private volatile T latest;

  // Both are guarded by this object's monitor.
  private CompletableFuture<Void> asking = completedFuture(null);
  private long askedAt;

  PolledValue(T initial, Duration interval, Supplier<CompletableFuture<T>> fetch) {
    this.latest = initial;
    this.question = fetch;
    this.pauseNanos = interval.toNanos();
    this.askedAt = System.nanoTime() - pauseNanos;
  }

  T latest() {
    return latest;
  }

  /** Repeats the request if it is due. A failure keeps the previous result. */
  synchronized CompletableFuture<Void> refresh() {
    long now = System.nanoTime();
    if (asking.isDone() && now - askedAt >= pauseNanos) {
      askedAt = now;
      asking = question.get().thenAccept(answer -> latest = answer);
    }
    return asking;
  }
}
