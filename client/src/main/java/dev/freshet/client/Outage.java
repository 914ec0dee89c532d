package dev.freshet.client;

import dev.freshet.core.Failures;
import dev.freshet.core.Throttle;
import dev.freshet.core.Time;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says that Redis is failing, but not once for every read. */
final class Outage {
  private static final Logger log = LoggerFactory.getLogger(Outage.class);

  private final Throttle throttle;

  Outage(Time time) {
    this.throttle = new Throttle(Duration.ofSeconds(30), time);
  }

  void report(Throwable failure) {
    if (throttle.allows()) {
      log.warn("Redis failed, so reads go to their loaders: {}", Failures.describe(failure));
    }
  }
}
