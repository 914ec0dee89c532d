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
 * Sets one client's switches by the operators' orders. It asks one shard at a time, in turn, so
 * that its cost does not grow with the cluster and a shard that is down delays no order for long.
 */
public final class ModePoller {
  private final ShardRouter shards;
  private final TimeSource time;

  /** Completed outside the monitor, since reads go on from it. */
  private final CompletableFuture<Boolean> heard = new CompletableFuture<>();

  // All are guarded by this object's monitor.
  private final Map<String, ModeSwitch> switches = new HashMap<>();
  private final Map<Shard, Map<String, ModeOverride>> answers = new HashMap<>();
  private final Set<Shard> awaited = new HashSet<>();

  private long turn;

  public ModePoller(ShardRouter shards, TimeSource time) {
    this.shards = shards;
    this.time = time;
  }

  public synchronized ModeSwitch switchOf(String cache) {
    ModeSwitch added = switches.computeIfAbsent(cache, name -> new ModeSwitch(name, heard));
    apply();
    return added;
  }

  /** Asks all shards the first time, and later the next one. Never waits. */
  @SuppressWarnings("FutureReturnValueIgnored") // Reads meet the same failures, and say so.
  public void poll() {
    // An order ends in time even while Redis is down.
    apply();
    shards
        .map()
        .whenComplete(
            (map, failure) -> {
              if (failure == null) {
                next(map.shards()).forEach(this::ask);
              } else {
                heard.complete(true);
              }
            });
  }

  private synchronized List<Shard> next(List<Shard> all) {
    // When slots move, an order may be on only one of the new shards.
    if (answers.keySet().containsAll(all)) {
      answers.keySet().retainAll(all);
    }
    List<Shard> idle = all.stream().filter(shard -> !awaited.contains(shard)).toList();
    List<Shard> next =
        turn == 0 || idle.isEmpty() ? idle : List.of(idle.get((int) (turn % idle.size())));
    turn++;
    awaited.addAll(next);
    return next;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Either outcome is noted.
  private void ask(Shard shard) {
    shards
        .link(shard)
        .thenCompose(ModeOverride::read)
        .whenComplete(
            (orders, failure) -> {
              if (note(shard, orders)) {
                heard.complete(true);
              }
            });
  }

  /** Returns whether there is nothing more to wait for. */
  private synchronized boolean note(Shard shard, @Nullable Map<String, ModeOverride> orders) {
    awaited.remove(shard);
    if (orders != null) {
      answers.put(shard, orders);
      apply();
    }
    return awaited.isEmpty();
  }

  private synchronized void apply() {
    Map<String, ModeOverride> orders = ModeOverride.latest(answers.values());
    switches.forEach(
        (cache, own) -> {
          ModeOverride order = orders.get(cache);
          own.set(order == null ? CacheMode.ON : order.modeAt(time.now()));
        });
  }
}
