package dev.freshet.server.watch;

import dev.freshet.core.settings.Deployment;
import dev.freshet.invalidator.DeadLetters;
import dev.freshet.topics.Checkpoint;
import dev.freshet.topics.Checkpoints;
import dev.freshet.topics.DeadLetter;
import dev.freshet.topics.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka holds.
 *
 * @param time when it answered
 * @param beatAge in milliseconds, of the last beat that was published; empty if none has been
 * @param oldest the first few of the dead letters that wait
 */
record KafkaView(long time, OptionalLong beatAge, long deadLetters, List<DeadLetter> oldest) {
  private static final int MOST_LETTERS = 5;

  /** Keeps its connections from one question to the next. */
  static final class Reader implements Probe.Question<KafkaView> {
    private final Deployment deployment;
    private final Topics topics;
    private @Nullable Checkpoints checkpoints;
    private @Nullable DeadLetters letters;

    Reader(Deployment deployment, Topics topics) {
      this.deployment = deployment;
      this.topics = topics;
    }

    @Override
    public KafkaView ask() {
      checkpoints = checkpoints == null ? new Checkpoints(topics) : checkpoints;
      letters = letters == null ? new DeadLetters(deployment, topics) : letters;
      OptionalLong beatAge =
          checkpoints.last().flatMap(Checkpoint::time).stream()
              .mapToLong(time -> Duration.between(time, Instant.now()).toMillis())
              .findAny();
      long backlog = letters.backlog();
      return new KafkaView(
          System.currentTimeMillis(),
          beatAge,
          backlog,
          backlog == 0 ? List.of() : letters.list(MOST_LETTERS));
    }

    @Override
    public void hangUp() {
      try (Checkpoints first = checkpoints;
          DeadLetters second = letters) {
        checkpoints = null;
        letters = null;
      }
    }
  }
}
