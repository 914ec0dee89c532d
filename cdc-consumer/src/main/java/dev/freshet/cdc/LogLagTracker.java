package dev.freshet.cdc;

import dev.freshet.core.settings.DeploymentSettings;
import java.time.Duration;

/**
 * Measures how far one run is behind the log. The lag is counted in beats and not by a clock, so
 * that a pause of this process adds nothing to it. Only the thread of {@link CdcConsumer} uses an
 * instance.
 */
final class LogLagTracker {
  /**
   * The number of the last beat that does not count as lag. It follows the published beat, and also
   * advances by one for each beat during which the run is waiting.
   */
  private long caughtUpTo;

  /**
   * Updates and returns the lag. Call this once for each beat that is committed.
   *
   * @param committed the number of the last committed beat
   * @param published the number of the last published beat
   * @param waiting whether the run is held up by something that skipping the backlog would not end
   */
  Duration update(long committed, long published, boolean waiting) {
    caughtUpTo = Math.min(committed, Math.max(caughtUpTo + (waiting ? 1 : 0), published));
    return DeploymentSettings.BEAT_INTERVAL.multipliedBy(committed - caughtUpTo);
  }
}
