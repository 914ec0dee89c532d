package dev.freshet.client.internal.redis;

import dev.freshet.core.Exceptions;
import dev.freshet.core.LogThrottle;
import dev.freshet.core.TimeSource;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs that Redis is failing, at most once every 30 seconds. */
public final class RedisOutageLog {
  private static final Logger log = LoggerFactory.getLogger(RedisOutageLog.class);

  private final LogThrottle throttle;

  public RedisOutageLog(TimeSource time) {
    this.throttle = new LogThrottle(Duration.ofSeconds(30), time);
  }

  public void report(Throwable failure) {
    if (throttle.tryAcquire()) {
      log.warn("Redis failed, so reads go to their loaders: {}", Exceptions.describe(failure));
    }
  }
}
