package dev.freshet.invalidator;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.freshet.core.hot.HotKeyView;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeadLetter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands each batch of records to one {@link ShardSupervisor} per shard, a step per call, on one
 * thread.
 *
 * <p>The only truth about progress is the shards' marks. The feed stands at the earliest cursor of
 * the shards that answer, and each lane skips what it has already applied. So a shard that fails
 * holds no other back, and one that returns is brought up to date from its own mark (rule 3).
 */
final class ShardDispatcher {
  private static final Logger log = LoggerFactory.getLogger(ShardDispatcher.class);

  private final RedisKeyResolver keyResolver;
  private final InvalidationConsumer feed;
  private final ShardRouter shards;
  private final Consumer<DeadLetter> deadLetters;
  private final EntryDeleter deleter;
  private final HotKeyView hotKeys;
  private final Map<Shard, ShardSupervisor> lanes = new LinkedHashMap<>();
  private @Nullable SlotMap map;

  /** The progress of the lanes that were attached when the feed was last placed. */
  private List<ShardApplier> placed = List.of();

  ShardDispatcher(
      DeploymentSettings deployment,
      InvalidationConsumer feed,
      ShardRouter shards,
      Consumer<DeadLetter> deadLetters) {
    this.keyResolver = new RedisKeyResolver(deployment);
    this.deleter = new EntryDeleter(deployment, shards);
    this.feed = feed;
    this.shards = shards;
    this.deadLetters = deadLetters;
    this.hotKeys = new HotKeyView(deployment.name(), shards);
  }

  /** Returns whether Kafka and a shard both answer. Waits briefly if there is nothing to do. */
  boolean step() {
    followSlotMap();
    if (feed.takeUpset()) {
      // Another invalidator may have moved these marks, or the log is not what it was.
      lanes.values().forEach(ShardSupervisor::reattach);
      lanes.values().forEach(ShardSupervisor::awaitAttempt);
    }
    lanes.values().forEach(ShardSupervisor::step);
    List<ShardApplier> attached =
        lanes.values().stream().flatMap(supervisor -> supervisor.progress().stream()).toList();
    if (!attached.equals(placed) || feed.isTooFarBehind()) {
      feed.place(attached);
      placed = attached;
    }

    List<DecodedRecord> deliveries = new ArrayList<>();
    for (InvalidationConsumer.ConsumedRecord arrival : feed.poll()) {
      deliveries.add(DecodedRecord.of(arrival, keyResolver, requireNonNull(map)));
    }
    lanes.values().forEach(supervisor -> supervisor.send(deliveries));
    lanes.values().forEach(supervisor -> supervisor.settle(deliveries));
    if (lanes.size() > 1) {
      deleteCopies(deliveries);
    }

    // With all of Redis down there is no one to carry on for, and Kafka is the queue.
    boolean anyHealthy = lanes.values().stream().anyMatch(ShardSupervisor::isHealthy);
    if (anyHealthy) {
      lanes.values().forEach(supervisor -> supervisor.takeDeadLetters().forEach(deadLetters));
    }
    return anyHealthy && feed.hasJoined();
  }

  /** Comes after the entries are gone, or a reader could copy one again. */
  @SuppressWarnings("FutureReturnValueIgnored") // This makes copies prompt; no mark depends on it.
  private void deleteCopies(List<DecodedRecord> deliveries) {
    hotKeys.refresh();
    hotKeys.deleteCopies(
        deliveries.stream()
            .flatMap(delivery -> delivery.targets().values().stream())
            .map(target -> target.name));
  }

  private void followSlotMap() {
    SlotMap latest = shards.time().awaited(shards.map()).join();
    if (latest == map) {
      return;
    }
    map = latest;
    for (Shard gone :
        Sets.difference(lanes.keySet(), Set.copyOf(latest.shards())).immutableCopy()) {
      log.info("The shard {} has lost or changed its slots", gone);
      ShardSupervisor supervisor = requireNonNull(lanes.remove(gone));
      // After a failover the slots are the same, and so is the mark.
      if (latest.shards().stream().noneMatch(shard -> shard.slots().equals(gone.slots()))) {
        supervisor.discardMark();
      }
    }
    latest
        .shards()
        .forEach(
            shard ->
                lanes.computeIfAbsent(shard, added -> new ShardSupervisor(added, shards, deleter)));
  }
}
