package dev.freshet.warmer.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.freshet.core.redis.RedisErrors;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Waits between batches. An implementation may throw instead, to stop the work. */
public interface BatchPause {
  void pause(Duration time) throws InterruptedException;

  /** Repeats a request each second for as long as Redis refuses it for lack of memory. */
  default <T> T retryWhileRedisIsFull(Supplier<CompletableFuture<T>> request, Runnable whenFull)
      throws InterruptedException {
    while (true) {
      try {
        return request.get().get();
      } catch (ExecutionException e) {
        if (!RedisErrors.isError(e, "OOM")) {
          throw new CompletionException(e.getCause());
        }
        whenFull.run();
        pause(Duration.ofSeconds(1));
      }
    }
  }

  /** Sleeps. Throws if the thread is interrupted, even when {@code time} is zero. */
  static void sleep(Duration time) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    NANOSECONDS.sleep(time.toNanos());
  }
}
