package dev.freshet.server.watch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.freshet.core.Failures;
import dev.freshet.core.hot.HotList;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.Pins;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.ops.Audit;
import dev.freshet.core.ops.Order;
import dev.freshet.core.ops.Usage;
import dev.freshet.core.ops.WarmingRun;
import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Fingerprint;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * What Redis holds. What lies on one shard alone is missing while that shard fails.
 *
 * @param shards in slot order
 */
record RedisView(
    Map<Shard, Reading<ShardView>> shards,
    Set<EntryName> pins,
    Map<String, WarmingRun> warming,
    Map<String, Audit> audits) {

  /** What one shard holds, and when its mark arrived. */
  record ShardView(
      ShardMark mark,
      long time,
      Map<String, Order> orders,
      Map<Usage, Long> usage,
      Map<EntryName, Long> hot) {

    /** Returns the age of the mark in milliseconds; empty if it has no time. */
    Optional<Long> lag() {
      return mark.time().map(marked -> time - marked.toEpochMilli());
    }

    /** Returns the age of the mark; empty unless it lists the cache. */
    Optional<Long> lagOf(Fingerprint cache) {
      return Optional.ofNullable(mark.of(cache).coverage())
          .filter(Mark.Coverage::hasTime)
          .map(coverage -> time - coverage.time());
    }
  }

  /**
   * Waits for no shard longer than the patience, and throws if not even the slot map can be had.
   */
  static RedisView read(Shards redis, Duration patience) {
    Map<Shard, CompletableFuture<ShardView>> replies = redis.askAll(RedisView::read).join();
    replies.values().forEach(reply -> limit(reply, patience));
    CompletableFuture<Set<EntryName>> pins = limit(new Pins(redis).read(), patience);
    CompletableFuture<Map<String, WarmingRun>> warming = limit(WarmingRun.read(redis), patience);
    CompletableFuture<Map<String, Audit>> audits = limit(Audit.read(redis), patience);
    return new RedisView(
        ImmutableMap.copyOf(
            Maps.transformValues(
                replies,
                reply ->
                    reply
                        .thenApply(Reading::of)
                        .exceptionally(failure -> Reading.failed(Failures.describe(failure)))
                        .join())),
        pins.exceptionally(failure -> Set.of()).join(),
        warming.exceptionally(failure -> Map.of()).join(),
        audits.exceptionally(failure -> Map.of()).join());
  }

  List<ShardView> answering() {
    return shards.values().stream().flatMap(shard -> shard.value().stream()).toList();
  }

  /** Returns the hot and the pinned keys with their reads a second, busiest first. */
  Map<EntryName, Long> hotKeys() {
    Map<EntryName, Long> rates = new HashMap<>(Maps.toMap(pins, pin -> 0L));
    answering()
        .forEach(shard -> shard.hot().forEach((key, rate) -> rates.merge(key, rate, Math::max)));
    return KeyCounts.busiest(rates, rates.size());
  }

  private static CompletableFuture<ShardView> read(Link link) {
    CompletableFuture<Map.Entry<ShardMark, Long>> mark =
        ShardMark.read(link).thenApply(read -> Map.entry(read, System.currentTimeMillis()));
    CompletableFuture<Map<String, Order>> orders = Order.read(link);
    CompletableFuture<Map<Usage, Long>> usage = Usage.read(link);
    CompletableFuture<Map<EntryName, Long>> hot = HotList.read(link);
    return CompletableFuture.allOf(mark, orders, usage, hot)
        .thenApply(
            all ->
                new ShardView(
                    mark.join().getKey(),
                    mark.join().getValue(),
                    orders.join(),
                    usage.join(),
                    hot.join()));
  }

  @CanIgnoreReturnValue
  private static <T> CompletableFuture<T> limit(CompletableFuture<T> reply, Duration patience) {
    return reply.orTimeout(patience.toMillis(), MILLISECONDS);
  }
}
