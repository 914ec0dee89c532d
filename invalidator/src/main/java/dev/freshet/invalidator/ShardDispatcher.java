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
 * The invalidator's main loop: polls a batch of records, and hands the batch to one {@link
 * ShardSupervisor} per shard. {@link Invalidator} calls {@link #step} repeatedly, on one thread.
 *
 * <p>The shards' marks are the only record of progress. The consumer reads from the earliest cursor
 * among the shards that answer, and each shard skips the records that it has already applied. So a
 * failing shard does not hold back the others, and a shard that returns is caught up from its own
 * mark (rule 3).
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

  /** The appliers that were attached when the consumer last chose its read position. */
  private List<ShardApplier> placed = List.of();

  ShardDispatcher(
      DeploymentSettings deployment,
      InvalidationConsumer invalidationConsumer,
      ShardRouter shards,
      Consumer<DeadLetter> deadLetters) {
    this.keyResolver = new RedisKeyResolver(deployment);
    this.deleter = new EntryDeleter(deployment, shards);
    this.feed = invalidationConsumer;
    this.shards = shards;
    this.deadLetters = deadLetters;
    this.hotKeys = new HotKeyView(deployment.name(), shards);
  }

  /**
   * Processes one batch, and returns whether Kafka and at least one shard both work. Waits briefly
   * if there are no records.
   */
  boolean step() {
    followSlotMap();
    if (feed.takeUpset()) {
      // Read the marks again: another invalidator may have moved them, or Kafka's log has changed.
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

    List<DecodedRecord> records = new ArrayList<>();
    for (InvalidationConsumer.ConsumedRecord consumed : feed.poll()) {
      records.add(DecodedRecord.of(consumed, keyResolver, requireNonNull(map)));
    }
    lanes.values().forEach(supervisor -> supervisor.send(records));
    lanes.values().forEach(supervisor -> supervisor.settle(records));
    if (lanes.size() > 1) {
      deleteCopies(records);
    }

    // If every shard is down, no healthy shard needs the consumer to move on. The records stay in
    // Kafka, so no dead letters are written.
    boolean anyHealthy = lanes.values().stream().anyMatch(ShardSupervisor::isHealthy);
    if (anyHealthy) {
      lanes.values().forEach(supervisor -> supervisor.takeDeadLetters().forEach(deadLetters));
    }
    return anyHealthy && feed.hasJoined();
  }

  /**
   * Deletes the copies of hot keys. Call it after the original entries are deleted, or a reader
   * could copy an old entry again.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Best effort: no mark depends on it.
  private void deleteCopies(List<DecodedRecord> records) {
    hotKeys.refresh();
    hotKeys.deleteCopies(
        records.stream()
            .flatMap(decoded -> decoded.targets().values().stream())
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
      // Keep the mark after a failover: the new primary has the same slots, and so the same mark.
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
