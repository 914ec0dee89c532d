package dev.freshet.warmer.internal;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.warmer.internal.job.JobRunner;
import dev.freshet.warmer.internal.job.TaskScheduler;

/** Runs {@link OrphanSweepJob} on a thread of its own. Only the server's warmer role uses it. */
public final class OrphanSweepScheduler implements AutoCloseable {
  private final TaskScheduler scheduler = new TaskScheduler("sweeper", 1);

  /** Starts the thread at once. */
  public OrphanSweepScheduler(DeploymentSettings deployment, ShardRouter shards) {
    scheduler.add(new JobRunner(shards, new OrphanSweepJob(deployment, shards)));
    scheduler.start();
  }

  @Override
  public void close() {
    scheduler.close();
  }
}
