package dev.freshet.core;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Time, chance and waiting, passed in so that tests and the simulation can drive them. */
public interface TimeSource {
  /** This machine's. */
  TimeSource SYSTEM = new TimeSource() {};

  /** The wall clock in milliseconds: comparable between machines, within {@code clock-skew}. */
  default long now() {
    return System.currentTimeMillis();
  }

  /** Nanoseconds that never step back: for order and waiting within this process. */
  default long tick() {
    return System.nanoTime();
  }

  /** Returns the time that has passed since a tick. */
  default Duration since(long tick) {
    return Duration.ofNanos(tick() - tick);
  }

  /** A number from 0, inclusive, to 1. */
  default double random() {
    return ThreadLocalRandom.current().nextDouble();
  }

  /** Completes after a delay, on a thread that must not be blocked. */
  default CompletableFuture<Boolean> after(Duration delay) {
    return new CompletableFuture<Boolean>().completeOnTimeout(true, delay.toNanos(), NANOSECONDS);
  }

  /** Like {@link #after}, for a check-in, which a test that follows each command can do without. */
  default CompletableFuture<Boolean> untilCheckIn(Duration delay) {
    return after(delay);
  }

  /** Blocks for about so long. */
  default void pause(Duration delay) {
    LockSupport.parkNanos(delay.toNanos());
  }

  /** Returns a result that the caller is about to block on. A simulation runs until it is done. */
  default <T extends @Nullable Object> CompletableFuture<T> awaited(CompletableFuture<T> result) {
    return result;
  }

  /** Returns where to hand work that is meant for these threads. A simulation keeps it. */
  default Executor on(Executor threads) {
    return threads;
  }
}
