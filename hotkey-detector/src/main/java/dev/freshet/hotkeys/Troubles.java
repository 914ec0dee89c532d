package dev.freshet.hotkeys;

import dev.freshet.core.Failures;
import dev.freshet.core.Throttle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs failures that the detector works through, but not twenty times a second. */
final class Troubles {
  private static final Logger log = LoggerFactory.getLogger(HotKeyDetector.class);

  private final Throttle warnings = Throttle.everyMinute();

  void report(String what, Throwable failure) {
    if (warnings.allows()) {
      log.warn("The hotkey-detector cannot {}: {}", what, Failures.describe(failure));
    }
  }
}
