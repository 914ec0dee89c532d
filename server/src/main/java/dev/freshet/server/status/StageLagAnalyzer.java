package dev.freshet.server.status;

import com.google.common.primitives.Longs;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheTuning;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Finds the stage of the pipeline at which lag arises. A beat is visible from outside in two
 * places: in Kafka, as the last checkpoint, and in each shard's mark. The analysis uses those, so
 * it can blame a role that is not running.
 */
final class StageLagAnalyzer {
  /**
   * A mark that is older than this, twenty beats, counts as stalled. A cache with a shorter bound
   * lowers the threshold.
   */
  private static final long STALL_MILLIS = 2_000;

  private final List<CacheSettings> caches;
  private final DeploymentState state;
  private final long stallThresholdMillis;

  StageLagAnalyzer(List<CacheSettings> caches, DeploymentState state) {
    this.caches = caches;
    this.state = state;
    this.stallThresholdMillis =
        tunings()
            .mapToLong(tuning -> tuning.maxStaleness().minus(tuning.clockSkew()).toMillis())
            .reduce(STALL_MILLIS, Math::min);
  }

  DeploymentStatus.Lags lags() {
    Long bound =
        tunings().map(tuning -> tuning.maxStaleness().toMillis()).min(Long::compare).orElse(null);
    LongSummaryStatistics marks = state.markAges();
    OptionalLong beat = state.beatAge();
    if (marks.getCount() == 0) {
      return new DeploymentStatus.Lags(
          beat.isPresent() ? Math.max(0, beat.getAsLong()) : null, null, null, bound);
    }
    long first = Math.max(0, marks.getMin());
    long log = Longs.constrainToRange(beat.orElse(0), 0, first);
    return new DeploymentStatus.Lags(
        beat.isPresent() ? log : null, first - log, marks.getMax() - marks.getMin(), bound);
  }

  Optional<DeploymentStatus.Stall> stall() {
    LongSummaryStatistics marks = state.markAges();
    if (state.answeringShards().isEmpty()) {
      return stall(DeploymentStatus.Stage.REDIS, "Redis does not answer", "freshet check");
    } else if (state.answeringShards().stream().anyMatch(shard -> shard.mark().withholdsTime())) {
      return stall(DeploymentStatus.Stage.REDIS, "Redis may be behind a proxy", "freshet check");
    } else if (marks.getCount() == 0 || marks.getMin() > stallThresholdMillis) {
      return Optional.of(
          stallBeforeRedis(marks.getCount() == 0 ? stallThresholdMillis : marks.getMin() / 2));
    }
    for (Map.Entry<Shard, ProbeResult<RedisState.ShardState>> shard :
        state.allShards().entrySet()) {
      Optional<RedisState.ShardState> shardState = shard.getValue().value();
      if (shardState
          .flatMap(RedisState.ShardState::lag)
          .filter(lag -> lag <= stallThresholdMillis)
          .isEmpty()) {
        return stall(
            DeploymentStatus.Stage.REDIS,
            "the shard "
                + shard.getKey()
                + (shardState.isEmpty() ? " does not answer" : " is behind the others"),
            "freshet dead-letters list");
      }
    }
    return Optional.empty();
  }

  /**
   * Finds the stalled stage when no mark advances. The stage that accounts for the greater part of
   * the marks' age is blamed.
   */
  private DeploymentStatus.Stall stallBeforeRedis(long maxAge) {
    // For a few seconds after Kafka hangs, the probe still returns Kafka's previous answer.
    if (state.kafka().value().filter(kafka -> state.time() - kafka.time() < maxAge).isEmpty()) {
      return new DeploymentStatus.Stall(
          DeploymentStatus.Stage.KAFKA, "Kafka does not answer", "freshet check");
    } else if (state.beatAge().orElse(Long.MAX_VALUE) <= maxAge) {
      return new DeploymentStatus.Stall(
          DeploymentStatus.Stage.INVALIDATOR,
          "Kafka has newer beats than any mark: the invalidator is stopped or behind, or Redis"
              + " refuses its writes",
          "freshet run invalidator");
    } else if (state.database() != null && state.database().failure() != null) {
      return new DeploymentStatus.Stall(
          DeploymentStatus.Stage.DATABASE, "the database cannot be reached", "freshet check");
    }
    boolean reading =
        state
            .databaseState()
            .flatMap(DeploymentState.DatabaseState::retention)
            .filter(CapturedDatabase.LogRetention::reading)
            .isPresent();
    return reading
        ? new DeploymentStatus.Stall(
            DeploymentStatus.Stage.CDC_CONSUMER,
            "it is connected, but no beat reaches Kafka. A huge transaction, a commit that waits"
                + " for a replica, or a slow `via` query holds it up; its log may say which",
            "")
        : new DeploymentStatus.Stall(
            DeploymentStatus.Stage.CDC_CONSUMER,
            "no beat reaches Kafka",
            "freshet run cdc-consumer");
  }

  private Stream<CacheTuning> tunings() {
    return caches.stream().map(CacheSettings::tuning);
  }

  private static Optional<DeploymentStatus.Stall> stall(
      DeploymentStatus.Stage stage, String cause, String remedy) {
    return Optional.of(new DeploymentStatus.Stall(stage, cause, remedy));
  }
}
