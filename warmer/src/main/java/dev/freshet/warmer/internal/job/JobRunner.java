package dev.freshet.warmer.internal.job;

import dev.freshet.core.redis.ShardRouter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;

/**
 * Runs an {@link ExclusiveJob} whenever the job is due and no other process is running it. A {@link
 * TaskScheduler} calls {@link #step} on one of its threads, and the job runs within that call.
 *
 * <p>Runs are not queued. Each step compares the stored {@link JobState} with the current
 * generations and time. So any number of flushes during a run, or during a pause, cause only one
 * more run.
 */
public final class JobRunner implements TaskScheduler.RecurringTask {
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(500);
  private static final Duration INITIAL_BACKOFF = Duration.ofSeconds(1);
  private static final int MAX_DOUBLINGS = 6;

  private final ShardRouter shards;
  private final ExclusiveJob job;
  private int failures;
  private long nextTryNanos = System.nanoTime();

  public JobRunner(ShardRouter shards, ExclusiveJob job) {
    this.shards = shards;
    this.job = job;
  }

  @Override
  public Duration interval() {
    return CHECK_INTERVAL;
  }

  @Override
  public void step() throws SQLException, InterruptedException {
    if (System.nanoTime() - nextTryNanos < 0) {
      return;
    }
    Optional<String> generations = job.generationsDigest();
    if (generations.isEmpty()
        || dueRun(JobLock.readState(shards, job), generations.get()).isEmpty()) {
      return;
    }
    try (JobLock jobLock = JobLock.tryAcquire(shards, job).orElse(null)) {
      Optional<JobState> run =
          jobLock == null ? Optional.empty() : dueRun(jobLock.state(), generations.get());
      if (jobLock != null && run.isPresent()) {
        runOrBackOff(jobLock, run.get());
      }
    }
  }

  @Override
  public String toString() {
    return job.toString();
  }

  /** Returns the state to start or resume from, or empty if no run is due. */
  private Optional<JobState> dueRun(JobState last, String generations) {
    long now = System.currentTimeMillis();
    if (last.isUnfinished() && last.generations().equals(generations)) {
      return Optional.of(last);
    }
    boolean undone = job.needsRerun(last, generations);
    if (job.isScheduled(last.startedAt(), now)) {
      return Optional.of(JobState.NONE.restart(generations, now));
    }
    boolean due = last.isUnfinished() || (undone && last.isBackoffOver(now));
    return due ? Optional.of(last.restart(generations, now)) : Optional.empty();
  }

  private void runOrBackOff(JobLock jobLock, JobState from)
      throws SQLException, InterruptedException {
    try {
      jobLock.saveState(from);
      job.run(jobLock);
      jobLock.finish();
      failures = 0;
    } catch (SQLException | RuntimeException e) {
      nextTryNanos =
          System.nanoTime() + (INITIAL_BACKOFF.toNanos() << Math.min(failures++, MAX_DOUBLINGS));
      throw e;
    }
  }
}
