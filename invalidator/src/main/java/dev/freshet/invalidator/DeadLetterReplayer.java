package dev.freshet.invalidator;

import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Role;
import dev.freshet.topics.Topics;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replays dead letters by itself, beside the {@link Invalidator}, once their shard answers. */
public final class DeadLetterReplayer extends Role {
  private static final Logger log = LoggerFactory.getLogger(DeadLetterReplayer.class);
  private static final Duration EVERY = Duration.ofSeconds(2);

  private final Deployment deployment;
  private final Topics topics;
  private final Shards shards;

  /** The shards outlive its runs, so that a configured node that is down hides no other. */
  public DeadLetterReplayer(Deployment deployment, Topics topics, Shards shards) {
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
    topics.admin().provide();
    try (DeadLetters deadLetters = new DeadLetters(deployment, topics)) {
      while (isRunning()) {
        DeadLetters.Replay replay = deadLetters.replay(shards);
        if (replay.letters() > 0) {
          log.info("Replayed {} dead letters with {} entries", replay.letters(), replay.entries());
        }
        working();
        rest(EVERY);
      }
    }
  }
}
