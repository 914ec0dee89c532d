package dev.freshet.server.status;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.core.redis.Shard;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * Sums counters that clients keep on the shards into totals that never decrease, even when shards
 * are added, are removed or lose their data.
 *
 * @param <C> what identifies a counter
 */
final class UsageAccumulator<C> {
  /** Past this many totals, those of counters that no shard has any more are dropped. */
  private static final int MAX_TOTALS = 20_000;

  private final Function<RedisState.ShardState, Map<C, Long>> counters;

  /**
   * Each shard's counters as last read, by the shard's hash tag. The tag names the counters' Redis
   * key, and survives a failover.
   */
  private final Map<String, Map<C, Long>> lastCounts = new HashMap<>();

  private final Map<C, Long> totals = new HashMap<>();

  UsageAccumulator(Function<RedisState.ShardState, Map<C, Long>> counters) {
    this.counters = counters;
  }

  Map<C, Long> advance(Map<Shard, ProbeResult<RedisState.ShardState>> shards) {
    boolean first = lastCounts.isEmpty();
    shards.forEach(
        (shard, result) -> result.value().map(counters).ifPresent(now -> add(shard, now, first)));
    if (totals.size() > MAX_TOTALS) {
      totals
          .keySet()
          .removeIf(id -> lastCounts.values().stream().noneMatch(last -> last.containsKey(id)));
    }
    return Map.copyOf(totals);
  }

  /**
   * Adds the increase since the shard was last read. A shard that first appears after the first
   * poll starts from its current counts, which would otherwise show as a spike.
   */
  private void add(Shard shard, Map<C, Long> now, boolean first) {
    Map<C, Long> before =
        requireNonNullElse(lastCounts.put(shard.hashTag(), now), first ? Map.of() : now);
    now.forEach(
        (usage, count) ->
            totals.merge(usage, Math.max(0, count - before.getOrDefault(usage, 0L)), Long::sum));
  }
}
