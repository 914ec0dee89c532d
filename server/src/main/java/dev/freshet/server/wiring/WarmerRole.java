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
  private final ServerSettings setup;
  private final ShardRouter shards;

  WarmerRole(ServerSettings serverSettings, ShardRouter shards) {
    this.setup = serverSettings;
    this.shards = shards;
  }

  @Override
  protected String serviceName() {
    return "warmer";
  }

  @Override
  protected void runOnce() {
    try (ServerWarmer warmer = new ServerWarmer(setup);
        OrphanSweepScheduler unused = new OrphanSweepScheduler(setup.deployment(), shards)) {
      warmer.start();
      working();
      while (isRunning()) {
        rest(Duration.ofMinutes(1));
      }
    }
  }
}
