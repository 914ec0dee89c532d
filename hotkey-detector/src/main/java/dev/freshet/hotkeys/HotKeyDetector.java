package dev.freshet.hotkeys;

import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Role;
import dev.freshet.topics.Topics;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;

/**
 * The role that finds hot keys. Its own thread drives the {@link Relay}, and Kafka Streams runs the
 * topology. Instances share the reports, and the partitions of the read counts.
 */
public final class HotKeyDetector extends Role {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration QUIET_POLL = Duration.ofMillis(250);
  private static final Duration CLOSE_WITHIN = Duration.ofSeconds(5);

  private final Thresholds thresholds;
  private final Topics topics;
  private final Shards shards;
  private final Troubles troubles = new Troubles();

  /** The shards outlive its runs. */
  public HotKeyDetector(Deployment deployment, Topics topics, Shards shards) {
    this.thresholds = new Thresholds(deployment.caches().values());
    this.topics = topics;
    this.shards = shards;
  }

  @Override
  protected String serviceName() {
    return "hotkey-detector";
  }

  @Override
  protected void runOnce() {
    topics.admin().provide();
    AtomicReference<@Nullable Throwable> fatal = new AtomicReference<>();
    KafkaStreams streams = new KafkaStreams(topology(), new StreamsConfig(topics.streams()));
    try (Relay relay = new Relay(shards, topics, thresholds, troubles)) {
      streams.setUncaughtExceptionHandler(
          failure -> {
            fatal.set(failure);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
          });
      streams.start();
      while (isRunning()) {
        if (fatal.get() != null) {
          throw new KafkaException(fatal.get());
        }
        if (relay.step() && streams.state() == KafkaStreams.State.RUNNING) {
          working();
        }
        rest(relay.isQuiet() ? QUIET_POLL : POLL);
      }
    } finally {
      streams.close(
          CloseOptions.timeout(CLOSE_WITHIN)
              .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
    }
  }

  private Topology topology() {
    Bulletin bulletin = new Bulletin(shards, troubles);
    Deserializer<KeyCounts> counts = (topic, bytes) -> KeyCounts.decode(bytes);
    return new Topology()
        .addSource("counts", new ByteArrayDeserializer(), counts, topics.readCounts())
        .addProcessor("spotter", () -> new Spotter(thresholds, bulletin), "counts")
        .addProcessor("ranker", () -> new Ranker(bulletin), "counts")
        .addStateStore(Ranker.store(), "ranker");
  }
}
