package dev.freshet.server.watch;

import com.google.common.collect.Comparators;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Topics;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks the database, Kafka and Redis at once, and changes nothing. It is for one thread at a time.
 */
public final class Observer implements AutoCloseable {
  /** Each question costs the database a connection. */
  private static final Duration DATABASE_PAUSE = Duration.ofSeconds(3);

  private static final Duration LEAST_SHARD_PATIENCE = Duration.ofSeconds(2);

  private final Deployment deployment;
  private final Duration patience;
  private final Shards shards;
  private final @Nullable Probe<Observation.DatabaseView> database;
  private final Probe<KafkaView> kafka;
  private final Probe<RedisView> redis;
  private final Odometer odometer = new Odometer();

  /**
   * Connects to nothing. A system that takes longer than the patience is reported as it last was.
   */
  public Observer(
      Deployment deployment,
      @Nullable CapturedDatabase database,
      Topics topics,
      Duration patience) {
    this.deployment = deployment;
    this.patience = patience;
    this.shards = new Shards(deployment);
    this.database =
        database == null
            ? null
            : new Probe<>(
                "the database",
                DATABASE_PAUSE,
                () -> new Observation.DatabaseView(database.retention(), database.words()));
    this.kafka = new Probe<>("Kafka", Duration.ZERO, new KafkaView.Reader(deployment, topics));
    this.redis =
        new Probe<>(
            "Redis",
            Duration.ZERO,
            () -> RedisView.read(shards, Comparators.max(patience, LEAST_SHARD_PATIENCE)));
  }

  /** Looks at the deployment as it is now. */
  public Status look() {
    Stream.of(database, kafka, redis).filter(Objects::nonNull).forEach(Probe::begin);
    Observation seen =
        new Observation(
            System.currentTimeMillis(),
            database == null ? null : database.await(patience),
            kafka.await(patience),
            redis.await(patience));
    return new Diagnosis(deployment, seen, odometer.advance(seen.allShards())).status();
  }

  @Override
  public void close() {
    try (shards;
        database;
        kafka) {
      redis.close();
    }
  }
}
