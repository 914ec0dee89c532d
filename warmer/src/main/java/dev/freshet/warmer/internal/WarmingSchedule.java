package dev.freshet.warmer.internal;

import dev.freshet.warmer.internal.keys.WarmSection;

/** Says when a run is due by the clock: at this warmer's start, and by its cron schedule. */
final class WarmingSchedule {
  private final WarmSection warming;
  private final long createdAt;

  /** Outlives the ledger, whose loss is no reason for a scheduled run. */
  private long latestStart;

  private long nextRun;

  WarmingSchedule(WarmSection warming, long createdAt) {
    this.warming = warming;
    this.createdAt = createdAt;
    this.nextRun = cronAfter(createdAt);
  }

  /** Times that were missed, as while no warmer ran, are made up for by one run. */
  boolean isDue(long lastStart, long now) {
    if (lastStart > latestStart) {
      latestStart = lastStart;
      nextRun = cronAfter(lastStart);
    }
    return (warming.atStart() && latestStart < createdAt) || now >= nextRun;
  }

  private long cronAfter(long time) {
    return warming.cron().map(cron -> cron.after(time)).orElse(Long.MAX_VALUE);
  }
}
