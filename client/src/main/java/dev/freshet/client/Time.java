package dev.freshet.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/** Time and chance, passed in so that tests can drive them. */
interface Time {
  Time SYSTEM = new Time() {};

  /** The wall clock in milliseconds: comparable between machines, within {@code clock-skew}. */
  default long now() {
    return System.currentTimeMillis();
  }

  /** Nanoseconds that never step back: for order and waiting within this process. */
  default long tick() {
    return System.nanoTime();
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

  default Duration since(long tick) {
    return Duration.ofNanos(tick() - tick);
  }
}
