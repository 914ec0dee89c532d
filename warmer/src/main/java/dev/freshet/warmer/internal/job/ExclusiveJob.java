package dev.freshet.warmer.internal.job;

import java.sql.SQLException;
import java.util.Optional;

/** Long work that one process does at a time. Its text names it in the log. */
public interface ExclusiveJob {
  /** Returns what all processes know it by. */
  String id();

  /**
   * Returns a digest of the generations that a run would work for; empty while none could begin.
   */
  Optional<String> generations();

  /** Whether the time has come for a run, if the last began then. */
  boolean isScheduled(long lastStart, long now);

  /** Whether the last run's work has been undone. Runs for this reason back off. */
  boolean isUndone(JobState last, String generations);

  /** Works from the shift's cursor to the end. */
  void run(JobLock jobLock) throws SQLException, InterruptedException;
}
