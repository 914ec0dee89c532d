package dev.freshet.client.internal.mode;

import dev.freshet.core.TimeSource;
import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.ModeOverride;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Polls Redis for the modes that operators have set, and updates one client's {@link ModeSwitch}es.
 * {@code ModeAndUsageSync} calls it five times a second. After the first poll, which asks every
 * shard, each poll asks one shard, round robin. So the cost does not grow with the cluster, and a
 * shard that is down does not delay an override for long.
 */
public final class ModePoller {
  private final ShardRouter shards;
  private final TimeSource time;

  /**
   * Completes after the first poll. It is completed outside the monitor, because waiting reads
   * continue on the completing thread.
   */
  private final CompletableFuture<Boolean> firstPoll = new CompletableFuture<>();

  // All are guarded by this object's monitor.
  private final Map<String, ModeSwitch> switches = new HashMap<>();
  private final Map<Shard, Map<String, ModeOverride>> overridesByShard = new HashMap<>();
  private final Set<Shard> awaited = new HashSet<>();

  private long pollCount;

  public ModePoller(ShardRouter shards, TimeSource time) {
    this.shards = shards;
    this.time = time;
  }

  public synchronized ModeSwitch switchOf(String cache) {
    ModeSwitch added = switches.computeIfAbsent(cache, name -> new ModeSwitch(name, firstPoll));
    apply();
    return added;
  }

  /** Asks all shards the first time, and one shard on each later call. Does not block. */
  @SuppressWarnings("FutureReturnValueIgnored") // Reads hit the same failures, and log them.
  public void poll() {
    // An override must expire on time even while Redis is down.
    apply();
    shards
        .map()
        .whenComplete(
            (map, failure) -> {
              if (failure == null) {
                next(map.shards()).forEach(this::pollShard);
              } else {
                firstPoll.complete(true);
              }
            });
  }

  private synchronized List<Shard> next(List<Shard> all) {
    // After slots move, an override may be on only one of the new shards. So keep the old shards'
    // replies until every new shard has replied.
    if (overridesByShard.keySet().containsAll(all)) {
      overridesByShard.keySet().retainAll(all);
    }
    List<Shard> idle = all.stream().filter(shard -> !awaited.contains(shard)).toList();
    List<Shard> next =
        pollCount == 0 || idle.isEmpty()
            ? idle
            : List.of(idle.get((int) (pollCount % idle.size())));
    pollCount++;
    awaited.addAll(next);
    return next;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Success and failure are both recorded.
  private void pollShard(Shard shard) {
    shards
        .connectionTo(shard)
        .thenCompose(ModeOverride::read)
        .whenComplete(
            (overrides, failure) -> {
              if (recordReply(shard, overrides)) {
                firstPoll.complete(true);
              }
            });
  }

  /**
   * Records a shard's reply, which is null if the request failed. Returns true if no other reply is
   * outstanding.
   */
  private synchronized boolean recordReply(
      Shard shard, @Nullable Map<String, ModeOverride> overrides) {
    awaited.remove(shard);
    if (overrides != null) {
      overridesByShard.put(shard, overrides);
      apply();
    }
    return awaited.isEmpty();
  }

  private synchronized void apply() {
    Map<String, ModeOverride> overrides = ModeOverride.latest(overridesByShard.values());
    switches.forEach(
        (cache, modeSwitch) -> {
          ModeOverride override = overrides.get(cache);
          modeSwitch.set(override == null ? CacheMode.ON : override.modeAt(time.now()));
        });
  }
}
