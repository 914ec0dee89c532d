package dev.freshet.invalidator;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.LagLimit;
import dev.freshet.topics.PipelineRole;

/** The role that deletes entries and moves marks. Instances share the topic's partitions. */
public final class Invalidator extends PipelineRole {
  private final DeploymentSettings deployment;
  private final DeploymentTopics topics;
  private final ShardRouter shards;
  private final LagLimit limit;

  /** The shards outlive its runs, so that a configured node that is down hides no other. */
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
    topics.admin().provide();
    try (DeadLetterSender deadLetters = new DeadLetterSender(topics);
        InvalidationConsumer feed =
            new InvalidationConsumer(
                topics.consumer(topics.invalidatorGroup()),
                topics.invalidations(),
                limit,
                shards.time())) {
      ShardDispatcher dispatcher = new ShardDispatcher(deployment, feed, shards, deadLetters::send);
      while (isRunning()) {
        if (dispatcher.step()) {
          working();
        }
      }
    }
  }
}
