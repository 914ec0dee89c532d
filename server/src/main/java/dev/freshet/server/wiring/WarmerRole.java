package dev.freshet.server.wiring;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.topics.PipelineRole;
import dev.freshet.warmer.internal.OrphanSweepScheduler;
import java.time.Duration;

/**
 * Runs the warmer and the orphan sweep as one of the server's roles. The class is here because the
 * warmer module must not depend on Kafka.
 */
final class WarmerRole extends PipelineRole {
  private final ServerSettings settings;
  private final ShardRouter shards;

  WarmerRole(ServerSettings settings, ShardRouter shards) {
    this.settings = settings;
    this.shards = shards;
  }

  @Override
  protected String serviceName() {
    return "warmer";
  }

  @Override
  protected void runOnce() {
    try (TableAndQueryCacheWarmer warmer = new TableAndQueryCacheWarmer(settings);
        OrphanSweepScheduler unused = new OrphanSweepScheduler(settings.deployment(), shards)) {
      warmer.start();
      markWorking();
      while (isRunning()) {
        sleepUnlessStopped(Duration.ofMinutes(1));
      }
    }
  }
}
