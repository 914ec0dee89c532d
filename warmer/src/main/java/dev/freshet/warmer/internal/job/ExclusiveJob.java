package dev.freshet.warmer.internal.job;

import java.sql.SQLException;
import java.util.Optional;

/**
 * A long job that only one process runs at a time, under a {@link JobLock}. {@link JobRunner}
 * decides when to run the job. {@code toString()} names the job in log messages.
 */
public interface ExclusiveJob {
  /** Returns the job's identifier, which is the same in every process and names the job's lock. */
  String id();

  /**
   * Returns a digest of the cache generations that a run would work for, or empty if a run cannot
   * begin yet.
   */
  Optional<String> generationsDigest();

  /** True if a run is due by the clock, given that the last run began at {@code lastStart}. */
  boolean isScheduled(long lastStart, long now);

  /**
   * True if the last run's work has been lost, for example to a flush. Runs that are started for
   * this reason back off; see {@link JobState#isBackoffOver}.
   */
  boolean needsRerun(JobState last, String generations);

  /** Runs the job to its end, from the cursor in {@link JobLock#state()}. */
  void run(JobLock jobLock) throws SQLException, InterruptedException;
}
