package dev.freshet.server.status;

import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.invalidator.DeadLetterReplayer;
import dev.freshet.topics.CdcCheckpoint;
import dev.freshet.topics.CheckpointReader;
import dev.freshet.topics.DeadLetter;
import dev.freshet.topics.DeploymentTopics;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka holds.
 *
 * @param time when Kafka answered
 * @param beatAge the age in milliseconds of the last published beat; empty if there is none
 * @param oldestDeadLetters the first few dead letters that have not been replayed
 */
record KafkaState(
    long time, OptionalLong beatAge, long deadLetters, List<DeadLetter> oldestDeadLetters) {
  private static final int MAX_LETTERS = 5;

  /** Reads the state, and keeps its Kafka connections open between queries. */
  static final class KafkaStateReader implements BackgroundProbe.ProbeQuery<KafkaState> {
    private final DeploymentSettings deployment;
    private final DeploymentTopics topics;
    private @Nullable CheckpointReader checkpoints;
    private @Nullable DeadLetterReplayer letters;

    KafkaStateReader(DeploymentSettings deployment, DeploymentTopics topics) {
      this.deployment = deployment;
      this.topics = topics;
    }

    @Override
    public KafkaState run() {
      checkpoints = checkpoints == null ? new CheckpointReader(topics) : checkpoints;
      letters = letters == null ? new DeadLetterReplayer(deployment, topics) : letters;
      OptionalLong beatAge =
          checkpoints.last().flatMap(CdcCheckpoint::time).stream()
              .mapToLong(time -> Duration.between(time, Instant.now()).toMillis())
              .findAny();
      long backlog = letters.backlog();
      return new KafkaState(
          System.currentTimeMillis(),
          beatAge,
          backlog,
          backlog == 0 ? List.of() : letters.list(MAX_LETTERS));
    }

    @Override
    public void disconnect() {
      try (CheckpointReader first = checkpoints;
          DeadLetterReplayer second = letters) {
        checkpoints = null;
        letters = null;
      }
    }
  }
}
