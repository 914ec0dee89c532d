package dev.freshet.server.watch;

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
record Observation(
    long time,
    @Nullable Reading<DatabaseView> database,
    Reading<KafkaView> kafka,
    Reading<RedisView> redis) {

  /** The deployment's place in the log, if it has one. */
  record DatabaseView(
      Optional<CapturedDatabase.Retention> retention, CapturedDatabase.Words words) {}

  /** Returns the shards that answer. */
  List<RedisView.ShardView> shards() {
    return redis.value().map(RedisView::answering).orElse(List.of());
  }

  /** Returns every shard; none if Redis does not even tell of them. */
  Map<Shard, Reading<RedisView.ShardView>> allShards() {
    return redis.value().map(RedisView::shards).orElse(Map.of());
  }

  Optional<DatabaseView> databaseView() {
    return Optional.ofNullable(database).flatMap(Reading::value);
  }

  OptionalLong beatAge() {
    return kafka.value().map(KafkaView::beatAge).orElse(OptionalLong.empty());
  }

  /** Returns the ages of the marks that have a time. */
  LongSummaryStatistics markAges() {
    return shards().stream()
        .flatMap(shard -> shard.lag().stream())
        .mapToLong(Long::longValue)
        .summaryStatistics();
  }
}
