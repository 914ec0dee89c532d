package dev.freshet.hotkeys;

import dev.freshet.core.Exceptions;
import dev.freshet.core.LogThrottle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs failures that do not stop the detector, at most once a minute. They can recur twenty times a
 * second.
 */
final class ThrottledFailureLog {
  private static final Logger log = LoggerFactory.getLogger(HotKeyDetector.class);

  private final LogThrottle warnings = LogThrottle.everyMinute();

  void report(String action, Throwable failure) {
    if (warnings.tryAcquire()) {
      log.warn("The hotkey-detector cannot {}: {}", action, Exceptions.describe(failure));
    }
  }
}
