package dev.freshet.core;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Limits a repetitive log line to once per interval. Thread-safe. */
public final class LogThrottle {
  private final long intervalNanos;
  private final TimeSource time;
  private final AtomicLong nextAllowedTick;

  /** The first call to {@link #tryAcquire} returns true. */
  public LogThrottle(Duration interval, TimeSource time) {
    this.intervalNanos = interval.toNanos();
    this.time = time;
    this.nextAllowedTick = new AtomicLong(time.tick());
  }

  /** Returns a throttle that allows one line a minute, by the system's clock. */
  public static LogThrottle everyMinute() {
    return new LogThrottle(Duration.ofMinutes(1), TimeSource.SYSTEM);
  }

  /** True if the caller may log now, in which case a new interval starts. */
  public boolean tryAcquire() {
    long until = nextAllowedTick.get();
    long now = time.tick();
    return now - until >= 0 && nextAllowedTick.compareAndSet(until, now + intervalNanos);
  }
}
