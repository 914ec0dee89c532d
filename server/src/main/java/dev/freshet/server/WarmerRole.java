package dev.freshet.server;

import dev.freshet.core.redis.Shards;
import dev.freshet.topics.Role;
import dev.freshet.warmer.Sweeper;
import java.time.Duration;

/** The warmer among the server's roles. It is kept here since the warmer must not know Kafka. */
final class WarmerRole extends Role {
  private final Setup setup;
  private final Shards shards;

  WarmerRole(Setup setup, Shards shards) {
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
        Sweeper unused = new Sweeper(setup.deployment(), shards)) {
      warming.start();
      working();
      while (isRunning()) {
        rest(Duration.ofMinutes(1));
      }
    }
  }
}
