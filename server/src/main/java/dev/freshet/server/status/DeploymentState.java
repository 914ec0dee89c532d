package dev.freshet.server.status;

import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.redis.Shard;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What the three systems said at about one time.
 *
 * @param database null if this process has no settings for it
 */
record DeploymentState(
    long time,
    @Nullable ProbeResult<DatabaseState> database,
    ProbeResult<KafkaState> kafka,
    ProbeResult<RedisState> redis) {

  /** The deployment's place in the log, if it has one. */
  record DatabaseState(
      Optional<CapturedDatabase.LogRetention> retention, CapturedDatabase.DatabaseTerms words) {}

  /** Returns the shards that answer. */
  List<RedisState.ShardState> shards() {
    return redis.value().map(RedisState::answering).orElse(List.of());
  }

  /** Returns every shard; none if Redis does not even tell of them. */
  Map<Shard, ProbeResult<RedisState.ShardState>> allShards() {
    return redis.value().map(RedisState::shards).orElse(Map.of());
  }

  Optional<DatabaseState> databaseView() {
    return Optional.ofNullable(database).flatMap(ProbeResult::value);
  }

  OptionalLong beatAge() {
    return kafka.value().map(KafkaState::beatAge).orElse(OptionalLong.empty());
  }

  /** Returns the ages of the marks that have a time. */
  LongSummaryStatistics markAges() {
    return shards().stream()
        .flatMap(shard -> shard.lag().stream())
        .mapToLong(Long::longValue)
        .summaryStatistics();
  }
}
