package dev.freshet.client;

import dev.freshet.core.Failures;
import dev.freshet.core.Time;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says that Redis is failing, but not once for every read. */
final class Outage {
  private static final Logger log = LoggerFactory.getLogger(Outage.class);
  private static final long QUIET_NANOS = Duration.ofSeconds(30).toNanos();

  private final Time time;
  private final AtomicLong quietUntil;

  Outage(Time time) {
    this.time = time;
    this.quietUntil = new AtomicLong(time.tick());
  }

  void report(Throwable failure) {
    long until = quietUntil.get();
    long now = time.tick();
    if (now - until >= 0 && quietUntil.compareAndSet(until, now + QUIET_NANOS)) {
      log.warn("Redis failed, so reads go to their loaders: {}", Failures.describe(failure));
    }
  }
}
