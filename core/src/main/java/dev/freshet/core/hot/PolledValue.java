package dev.freshet.core.hot;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.TimeSource;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The latest result of an asynchronous request that is repeated at most once per interval, and
 * never overlaps itself. Thread-safe.
 */
final class PolledValue<T> {
  private final Supplier<CompletableFuture<T>> request;
  private final long intervalNanos;
  private final TimeSource time;
  private volatile T latest;

  // Both are guarded by this object's monitor.
  private CompletableFuture<Void> inFlight = completedFuture(null);
  private long requestedAt;

  PolledValue(
      T initial, Duration interval, TimeSource time, Supplier<CompletableFuture<T>> request) {
    this.time = time;
    this.latest = initial;
    this.request = request;
    this.intervalNanos = interval.toNanos();
    this.requestedAt = time.tick() - intervalNanos;
  }

  T latest() {
    return latest;
  }

  /** Repeats the request if it is due. A failure keeps the previous result. */
  synchronized CompletableFuture<Void> refresh() {
    long now = time.tick();
    if (inFlight.isDone() && now - requestedAt >= intervalNanos) {
      requestedAt = now;
      inFlight = request.get().thenAccept(answer -> latest = answer);
    }
    return inFlight;
  }
}
