package dev.freshet.cdc;

import dev.freshet.core.settings.DeploymentSettings;
import java.time.Duration;

/**
 * How far one run is behind the log. It is counted in beats, so that a pause of this process adds
 * nothing to it. It is for one thread.
 */
final class LogLagTracker {
  /** The last beat that is published or excused. */
  private long settled;

  /**
   * Call it once for each beat that is committed.
   *
   * @param waiting whether the run is held up by something that skipping would not end
   */
  Duration after(long committed, long published, boolean waiting) {
    settled = Math.min(committed, Math.max(settled + (waiting ? 1 : 0), published));
    return DeploymentSettings.BEAT.multipliedBy(committed - settled);
  }
}
