package dev.freshet.invalidator;

import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Role;
import dev.freshet.topics.Topics;

/** The role that deletes entries and moves marks. Instances share the topic's partitions. */
public final class Invalidator extends Role {
  private final Deployment deployment;
  private final Topics topics;

  /** Connects to nothing until it is started. */
  public Invalidator(Deployment deployment, Topics topics) {
    this.deployment = deployment;
    this.topics = topics;
  }

  @Override
  protected String serviceName() {
    return "invalidator";
  }

  @Override
  protected void runOnce() {
    topics.create();
    try (Shards shards = new Shards(deployment);
        DeadLetterSender deadLetters = new DeadLetterSender(topics);
        Feed feed = new Feed(topics)) {
      Dispatcher dispatcher = new Dispatcher(deployment.name(), feed, shards, deadLetters);
      while (isRunning()) {
        if (dispatcher.step()) {
          working();
        }
      }
    }
  }
}
