package dev.freshet.core;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Lets a line that would flood the log through once in a while. Any thread may ask. */
public final class LogThrottle {
  private final long quietNanos;
  private final TimeSource time;
  private final AtomicLong quietUntil;

  /** Lets the first through at once. */
  public LogThrottle(Duration quiet, TimeSource time) {
    this.quietNanos = quiet.toNanos();
    this.time = time;
    this.quietUntil = new AtomicLong(time.tick());
  }

  /** Returns one that lets a line through each minute of this machine's time. */
  public static LogThrottle everyMinute() {
    return new LogThrottle(Duration.ofMinutes(1), TimeSource.SYSTEM);
  }

  /** Whether the quiet has ended, in which case it begins again. */
  public boolean allows() {
    long until = quietUntil.get();
    long now = time.tick();
    return now - until >= 0 && quietUntil.compareAndSet(until, now + quietNanos);
  }
}
