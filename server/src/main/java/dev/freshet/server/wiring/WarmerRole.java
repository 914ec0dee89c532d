package dev.freshet.server.wiring;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.topics.PipelineRole;
import dev.freshet.warmer.internal.OrphanSweepScheduler;
import java.time.Duration;

/** The warmer among the server's roles. It is kept here since the warmer must not know Kafka. */
final class WarmerRole extends PipelineRole {
  private final ServerSettings setup;
  private final ShardRouter shards;

  WarmerRole(ServerSettings setup, ShardRouter shards) {
    this.setup = setup;
    this.shards = shards;
  }

  @Override
  protected String serviceName() {
    return "warmer";
  }

  @Override
  protected void runOnce() {
    try (ServerWarmer warming = new ServerWarmer(setup);
        OrphanSweepScheduler unused = new OrphanSweepScheduler(setup.deployment(), shards)) {
      warming.start();
      working();
      while (isRunning()) {
        rest(Duration.ofMinutes(1));
      }
    }
  }
}
