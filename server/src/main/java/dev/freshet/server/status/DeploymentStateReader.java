package dev.freshet.server.status;

import com.google.common.collect.Comparators;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeploymentTopics;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks the database, Kafka and Redis at once, and changes nothing. It is for one thread at a time.
 */
public final class DeploymentStateReader implements AutoCloseable {
  /** Each question costs the database a connection. */
  private static final Duration DATABASE_PAUSE = Duration.ofSeconds(3);

  private static final Duration LEAST_SHARD_PATIENCE = Duration.ofSeconds(2);

  private final DeploymentSettings deployment;
  private final Duration patience;
  private final ShardRouter shards;
  private final @Nullable BackgroundProbe<DeploymentState.DatabaseState> database;
  private final BackgroundProbe<KafkaState> kafka;
  private final BackgroundProbe<RedisState> redis;
  private final UsageAccumulator odometer = new UsageAccumulator();

  /**
   * Connects to nothing. A system that takes longer than the patience is reported as it last was.
   */
  public DeploymentStateReader(
      DeploymentSettings deployment,
      @Nullable CapturedDatabase database,
      DeploymentTopics topics,
      Duration patience) {
    this.deployment = deployment;
    this.patience = patience;
    this.shards = new ShardRouter(deployment);
    this.database =
        database == null
            ? null
            : new BackgroundProbe<>(
                "the database",
                DATABASE_PAUSE,
                () -> new DeploymentState.DatabaseState(database.retention(), database.words()));
    this.kafka =
        new BackgroundProbe<>(
            "Kafka", Duration.ZERO, new KafkaState.KafkaStateReader(deployment, topics));
    this.redis =
        new BackgroundProbe<>(
            "Redis",
            Duration.ZERO,
            () -> RedisState.read(shards, Comparators.max(patience, LEAST_SHARD_PATIENCE)));
  }

  /** Looks at the deployment as it is now. */
  public DeploymentStatus look() {
    Stream.of(database, kafka, redis).filter(Objects::nonNull).forEach(BackgroundProbe::begin);
    DeploymentState seen =
        new DeploymentState(
            System.currentTimeMillis(),
            database == null ? null : database.await(patience),
            kafka.await(patience),
            redis.await(patience));
    return new StatusEvaluator(deployment, seen, odometer.advance(seen.allShards())).status();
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
