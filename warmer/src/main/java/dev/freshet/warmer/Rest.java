package dev.freshet.warmer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;

/** A way to wait between batches, which may also end the work. */
interface Rest {
  void rest(Duration time) throws InterruptedException;

  /** Sleeps, and heeds an interrupt even if the time is none. */
  static void take(Duration time) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    NANOSECONDS.sleep(time.toNanos());
  }
}
