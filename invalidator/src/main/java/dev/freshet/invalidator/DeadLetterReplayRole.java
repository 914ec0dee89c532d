package dev.freshet.invalidator;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.PipelineRole;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The role that replays dead letters automatically, once their shard answers again. It runs beside
 * the {@link Invalidator}, on a thread of its own, and tries every two seconds.
 */
public final class DeadLetterReplayRole extends PipelineRole {
  private static final Logger log = LoggerFactory.getLogger(DeadLetterReplayRole.class);
  private static final Duration REPLAY_INTERVAL = Duration.ofSeconds(2);

  private final DeploymentSettings deployment;
  private final DeploymentTopics topics;
  private final ShardRouter shards;

  /**
   * The caller owns {@code shards}, which is reused when the role restarts. So the other nodes stay
   * known even while the node named in the settings is down.
   */
  public DeadLetterReplayRole(
      DeploymentSettings deployment, DeploymentTopics topics, ShardRouter shards) {
    this.deployment = deployment;
    this.shards = shards;
    this.topics = topics;
  }

  @Override
  protected String serviceName() {
    return "dead-letter replayer";
  }

  @Override
  protected void runOnce() {
    topics.admin().ensureTopics();
    try (DeadLetterReplayer deadLetters = new DeadLetterReplayer(deployment, topics)) {
      while (isRunning()) {
        DeadLetterReplayer.ReplayResult replay = deadLetters.replay(shards);
        if (replay.letters() > 0) {
          log.info("Replayed {} dead letters with {} entries", replay.letters(), replay.entries());
        }
        markWorking();
        sleepUnlessStopped(REPLAY_INTERVAL);
      }
    }
  }
}
