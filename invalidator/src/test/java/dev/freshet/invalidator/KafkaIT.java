package dev.freshet.invalidator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.sandbox.KafkaBroker;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.topics.DeadLetter;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.InvalidationRecord;
import dev.freshet.topics.KafkaSettings;
import dev.freshet.topics.LagLimit;
import dev.freshet.topics.PipelineMessage;
import dev.freshet.topics.SequenceStamp;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The parts of the invalidator that need a real Kafka. */
class KafkaIT {
  @AutoClose private static final Sandbox sandbox = new Sandbox();
  private static final KafkaBroker kafka = sandbox.kafka();

  private final RedisServer redis = sandbox.redis();
  private final DeploymentSettings deployment = InvalidatorFixture.settings(redis.uri());
  private final DeploymentTopics topics =
      new DeploymentTopics(
          deployment.name(),
          new KafkaSettings(
              Map.of("bootstrap.servers", kafka.address()), 1, Optional.empty(), true));
  @AutoClose private final ShardRouter shards = new ShardRouter(deployment);
  private SequenceStamp stamp = InvalidatorFixture.START;

  @BeforeEach
  void createTopics() {
    InvalidatorFixture.eventually()
        .ignoreExceptions()
        .untilAsserted(() -> topics.admin().ensureTopics());
  }

  @Test
  void aChangeThatIsPublishedWhileNoInvalidatorRunsIsAppliedByTheNext() {
    long flushes = runUntilMarked().flushes();
    EntryName changed = store(1);
    EntryName other = store(2);
    try (Producer<byte[], byte[]> producer = topics.producer()) {
      publish(producer, new PipelineMessage.Invalidations(List.of(changed)));
    }

    assertThat(runUntilMarked().flushes()).isEqualTo(flushes);
    assertThat(storedKeys()).containsExactly(key(other));
  }

  @Test
  void deadLettersWaitWhileTheirShardFails_andAreThenReplayedOnce() {
    DeadLetter first = send(store(1), store(2));
    DeadLetter second = send(store(3));
    redis.call("ACL", "SETUSER", "default", "-unlink");

    try (DeadLetterReplayer queue = new DeadLetterReplayer(deployment, topics)) {
      assertThat(queue.replay(shards).failure().orElseThrow()).contains("NOPERM");
      assertThat(queue.list(10)).containsExactly(first, second);
      assertThat(queue.list(1)).containsExactly(first);

      redis.call("ACL", "SETUSER", "default", "+unlink");
      assertThat(queue.replay(shards))
          .isEqualTo(new DeadLetterReplayer.ReplayResult(2, 3, Optional.empty()));
      assertThat(storedKeys()).isEmpty();
    }
    try (DeadLetterReplayer reopened = new DeadLetterReplayer(deployment, topics)) {
      assertThat(reopened.backlog()).isZero();
    }
  }

  @Test
  void theReplayerGoesOnPastAnUnreadableLetter() throws Exception {
    try (Producer<byte[], byte[]> producer = topics.producer()) {
      producer
          .send(new ProducerRecord<>(topics.deadLetters().topic(), "damaged".getBytes(UTF_8)))
          .get();
    }
    send(store(1));
    EntryName other = store(2);
    DeadLetterReplayRole replayer = new DeadLetterReplayRole(deployment, topics, shards);

    replayer.startAsync().awaitRunning();
    try {
      InvalidatorFixture.eventually().until(replayer::isReady);
    } finally {
      replayer.stopAsync().awaitTerminated();
    }

    assertThat(storedKeys()).containsExactly(key(other));
  }

  /** Runs an invalidator until its mark has passed all that was published before. */
  private ShardMark runUntilMarked() {
    // A beat's sequence number serves as its time.
    Instant start = Instant.ofEpochMilli(stamp.own().number());
    Invalidator invalidator =
        new Invalidator(deployment, topics, shards, new LagLimit(Optional.empty()));
    invalidator.startAsync().awaitRunning();
    try (Producer<byte[], byte[]> producer = topics.producer()) {
      return InvalidatorFixture.eventually()
          .pollInterval(DeploymentSettings.BEAT_INTERVAL)
          .until(
              () -> {
                publish(
                    producer,
                    new PipelineMessage.Beat(
                        stamp.next().own().number(),
                        1,
                        InvalidatorFixture.listing(deployment.cachesAndRules())));
                return shards.ask(new byte[0], ShardMark::read).join();
              },
              mark -> mark.time().filter(start::isBefore).isPresent());
    } finally {
      invalidator.stopAsync().awaitTerminated();
    }
  }

  private void publish(Producer<byte[], byte[]> producer, PipelineMessage message) {
    stamp = stamp.next();
    Futures.getUnchecked(
        producer.send(new InvalidationRecord(stamp, message).toRecord(topics.invalidations(), 0)));
  }

  private DeadLetter send(EntryName... entries) {
    DeadLetter letter = new DeadLetter(Instant.EPOCH, "a shard", "a cause", List.of(entries));
    try (DeadLetterReplayer queue = new DeadLetterReplayer(deployment, topics);
        DeadLetterSender sender = new DeadLetterSender(topics)) {
      sender.send(letter);
      InvalidatorFixture.eventually().until(() -> queue.list(10).contains(letter));
    }
    return letter;
  }

  private EntryName store(int id) {
    EntryName name = EntryName.of(deployment.cache("item").fingerprint(), List.of("" + id));
    redis.call("SET", key(name), "v");
    return name;
  }

  private String key(EntryName name) {
    return deployment.name() + ":" + name;
  }

  private List<String> storedKeys() {
    return redis.call("KEYS", deployment.name() + ":item:*").lines().toList();
  }
}
