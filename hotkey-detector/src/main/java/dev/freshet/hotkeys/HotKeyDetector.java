package dev.freshet.hotkeys;

import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.PipelineRole;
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
 * The role that finds hot keys and ranks the most-read keys.
 *
 * <p>The role's own thread drives the {@link ReadReportForwarder}, which moves clients' read
 * reports from Redis to Kafka. Kafka Streams then runs {@link HotKeyProcessor} and {@link
 * RankingProcessor} over those counts, on its own threads. Several instances share the reports, and
 * the partitions of the read counts.
 */
public final class HotKeyDetector extends PipelineRole {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);
  private static final Duration QUIET_POLL_INTERVAL = Duration.ofMillis(250);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private final HotKeyThresholds thresholds;
  private final DeploymentTopics topics;
  private final ShardRouter shards;
  private final ThrottledFailureLog failureLog = new ThrottledFailureLog();

  /** The caller owns {@code shards}, which is reused when the role restarts after a failure. */
  public HotKeyDetector(
      DeploymentSettings deployment, DeploymentTopics topics, ShardRouter shards) {
    this.thresholds = new HotKeyThresholds(deployment.caches().values());
    this.topics = topics;
    this.shards = shards;
  }

  @Override
  protected String serviceName() {
    return "hotkey-detector";
  }

  @Override
  protected void runOnce() {
    topics.admin().ensureTopics();
    AtomicReference<@Nullable Throwable> fatal = new AtomicReference<>();
    KafkaStreams streams = new KafkaStreams(topology(), new StreamsConfig(topics.streams()));
    try (ReadReportForwarder forwarder =
        new ReadReportForwarder(shards, topics, thresholds, failureLog)) {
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
        if (forwarder.step() && streams.state() == KafkaStreams.State.RUNNING) {
          markWorking();
        }
        sleepUnlessStopped(forwarder.isQuiet() ? QUIET_POLL_INTERVAL : POLL_INTERVAL);
      }
    } finally {
      streams.close(
          CloseOptions.timeout(CLOSE_TIMEOUT)
              .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
    }
  }

  private Topology topology() {
    HotKeyPublisher publisher = new HotKeyPublisher(shards, failureLog);
    Deserializer<KeyCounts> counts = (topic, bytes) -> KeyCounts.decode(bytes);
    return new Topology()
        .addSource("counts", new ByteArrayDeserializer(), counts, topics.readCounts())
        .addProcessor("spotter", () -> new HotKeyProcessor(thresholds, publisher), "counts")
        .addProcessor("ranker", () -> new RankingProcessor(publisher), "counts")
        .addStateStore(RankingProcessor.store(), "ranker");
  }
}
