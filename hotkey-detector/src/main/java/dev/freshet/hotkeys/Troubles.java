package dev.freshet.hotkeys;

import com.google.common.util.concurrent.RateLimiter;
import dev.freshet.core.Failures;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs failures that the detector works through, but not twenty times a second. */
final class Troubles {
  private static final Logger log = LoggerFactory.getLogger(HotKeyDetector.class);

  private final RateLimiter everyHalfMinute = RateLimiter.create(1 / 30.0);

  void report(String what, Throwable failure) {
    if (everyHalfMinute.tryAcquire()) {
      log.warn("The hotkey-detector cannot {}: {}", what, Failures.describe(failure));
    }
  }
}
