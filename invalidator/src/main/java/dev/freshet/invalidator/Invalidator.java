package dev.freshet.invalidator;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.LagLimit;
import dev.freshet.topics.PipelineRole;

/**
 * The role that reads invalidations from Kafka, deletes their keys from Redis, and advances each
 * shard's mark.
 *
 * <p>The role's own thread, "the invalidator's thread", calls {@link ShardDispatcher#step} in a
 * loop. After an exception, the role starts again from the positions in the marks (rule 3). Several
 * instances share the topic's partitions.
 */
public final class Invalidator extends PipelineRole {
  private final DeploymentSettings deployment;
  private final DeploymentTopics topics;
  private final ShardRouter shards;
  private final LagLimit limit;

  /**
   * The caller owns {@code shards}, which is reused when the role restarts. So the other nodes stay
   * known even while the node named in the settings is down.
   */
  public Invalidator(
      DeploymentSettings deployment, DeploymentTopics topics, ShardRouter shards, LagLimit limit) {
    this.limit = limit;
    this.deployment = deployment;
    this.shards = shards;
    this.topics = topics;
  }

  @Override
  protected String serviceName() {
    return "invalidator";
  }

  @Override
  protected void runOnce() {
    topics.admin().ensureTopics();
    try (DeadLetterSender deadLetters = new DeadLetterSender(topics);
        InvalidationConsumer consumer =
            new InvalidationConsumer(
                topics.consumer(topics.invalidatorGroup()),
                topics.invalidations(),
                limit,
                shards.time())) {
      ShardDispatcher dispatcher =
          new ShardDispatcher(deployment, consumer, shards, deadLetters::send);
      while (isRunning()) {
        if (dispatcher.step()) {
          markWorking();
        }
      }
    }
  }
}
