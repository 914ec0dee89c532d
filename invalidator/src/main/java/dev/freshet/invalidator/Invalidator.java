package dev.freshet.invalidator;

import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.LagLimit;
import dev.freshet.topics.Role;
import dev.freshet.topics.Topics;

/** The role that deletes entries and moves marks. Instances share the topic's partitions. */
public final class Invalidator extends Role {
  private final Deployment deployment;
  private final Topics topics;
  private final Shards shards;
  private final LagLimit limit;

  /** The shards outlive its runs, so that a configured node that is down hides no other. */
  public Invalidator(Deployment deployment, Topics topics, Shards shards, LagLimit limit) {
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
        Feed feed =
            new Feed(
                topics.consumer(topics.invalidatorGroup()),
                topics.invalidations(),
                limit,
                shards.time())) {
      Dispatcher dispatcher = new Dispatcher(deployment, feed, shards, deadLetters::send);
      while (isRunning()) {
        if (dispatcher.step()) {
          working();
        }
      }
    }
  }
}
