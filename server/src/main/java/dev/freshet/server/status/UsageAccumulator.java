package dev.freshet.server.status;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.core.ops.UsageCounterId;
import dev.freshet.core.redis.Shard;
import java.util.HashMap;
import java.util.Map;

/**
 * Sums the shards' usage counters into totals that never decrease, even when shards are added, are
 * removed or lose their data.
 */
final class UsageAccumulator {
  /**
   * Each shard's counters as last read, by the shard's hash tag. The tag names the counters' Redis
   * key, and survives a failover.
   */
  private final Map<String, Map<UsageCounterId, Long>> lastCounts = new HashMap<>();

  private final Map<UsageCounterId, Long> totals = new HashMap<>();

  Map<UsageCounterId, Long> advance(Map<Shard, ProbeResult<RedisState.ShardState>> shards) {
    boolean first = lastCounts.isEmpty();
    shards.forEach(
        (shard, result) ->
            result.value().ifPresent(shardState -> add(shard, shardState.usage(), first)));
    return Map.copyOf(totals);
  }

  /**
   * Adds the increase since the shard was last read. A shard that first appears after the first
   * poll starts from its current counts, which would otherwise show as a spike.
   */
  private void add(Shard shard, Map<UsageCounterId, Long> now, boolean first) {
    Map<UsageCounterId, Long> before =
        requireNonNullElse(lastCounts.put(shard.hashTag(), now), first ? Map.of() : now);
    now.forEach(
        (usage, count) ->
            totals.merge(usage, Math.max(0, count - before.getOrDefault(usage, 0L)), Long::sum));
  }
}
