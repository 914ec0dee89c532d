package dev.freshet.server.status;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.core.ops.UsageCounter;
import dev.freshet.core.redis.Shard;
import java.util.HashMap;
import java.util.Map;

/** Sums the shards' usage into counts that never fall, though shards come, go and lose data. */
final class UsageAccumulator {
  /** By hash tag, which names the key and outlasts a failover. */
  private final Map<String, Map<UsageCounter, Long>> seen = new HashMap<>();

  private final Map<UsageCounter, Long> totals = new HashMap<>();

  Map<UsageCounter, Long> advance(Map<Shard, ProbeResult<RedisState.ShardState>> shards) {
    boolean first = seen.isEmpty();
    shards.forEach(
        (shard, reading) -> reading.value().ifPresent(view -> add(shard, view.usage(), first)));
    return Map.copyOf(totals);
  }

  /** What a shard that is first seen later had counted by then would show as a spike. */
  private void add(Shard shard, Map<UsageCounter, Long> now, boolean first) {
    Map<UsageCounter, Long> before =
        requireNonNullElse(seen.put(shard.hashTag(), now), first ? Map.of() : now);
    now.forEach(
        (usage, count) ->
            totals.merge(usage, Math.max(0, count - before.getOrDefault(usage, 0L)), Long::sum));
  }
}
