package dev.freshet.warmer.internal;

import dev.freshet.warmer.internal.keys.WarmSettingsSection;

/**
 * Decides when a {@link WarmJob} is due by the clock: when this warmer starts, and by the cron
 * schedule.
 */
final class WarmingSchedule {
  private final WarmSettingsSection warmSection;
  private final long createdAt;

  /**
   * The start of the latest known run. Kept in memory, so that losing the job's state in Redis does
   * not trigger a scheduled run.
   */
  private long latestStart;

  private long nextRun;

  WarmingSchedule(WarmSettingsSection warmSection, long createdAt) {
    this.warmSection = warmSection;
    this.createdAt = createdAt;
    this.nextRun = cronAfter(createdAt);
  }

  /**
   * True if a run is due. One run makes up for all the scheduled times that were missed, for
   * example while no warmer was running.
   */
  boolean isDue(long lastStart, long now) {
    if (lastStart > latestStart) {
      latestStart = lastStart;
      nextRun = cronAfter(lastStart);
    }
    return (warmSection.atStart() && latestStart < createdAt) || now >= nextRun;
  }

  private long cronAfter(long time) {
    return warmSection.cron().map(cron -> cron.nextAfter(time)).orElse(Long.MAX_VALUE);
  }
}
