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
  private final InvalidationConsumer consumer;
  private final ShardRouter shards;
  private final Consumer<DeadLetter> deadLetters;
  private final EntryDeleter deleter;
  private final HotKeyView hotKeys;
  private final Map<Shard, ShardSupervisor> supervisors = new LinkedHashMap<>();
  private @Nullable SlotMap slotMap;

  /** The appliers that were attached when the consumer last chose its read position. */
  private List<ShardApplier> positionedAppliers = List.of();

  ShardDispatcher(
      DeploymentSettings deployment,
      InvalidationConsumer consumer,
      ShardRouter shards,
      Consumer<DeadLetter> deadLetters) {
    this.keyResolver = new RedisKeyResolver(deployment);
    this.deleter = new EntryDeleter(deployment, shards);
    this.consumer = consumer;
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
    if (consumer.takeResetNeeded()) {
      // Read the marks again: another invalidator may have moved them, or Kafka's log has changed.
      supervisors.values().forEach(ShardSupervisor::reattach);
      supervisors.values().forEach(ShardSupervisor::awaitAttach);
    }
    supervisors.values().forEach(ShardSupervisor::step);
    List<ShardApplier> attached =
        supervisors.values().stream().flatMap(supervisor -> supervisor.applier().stream()).toList();
    if (!attached.equals(positionedAppliers) || consumer.isTooFarBehind()) {
      consumer.seekFor(attached);
      positionedAppliers = attached;
    }

    List<DecodedInvalidationRecord> records = new ArrayList<>();
    for (InvalidationConsumer.ConsumedRecord consumed : consumer.poll()) {
      records.add(DecodedInvalidationRecord.of(consumed, keyResolver, requireNonNull(slotMap)));
    }
    supervisors.values().forEach(supervisor -> supervisor.send(records));
    supervisors.values().forEach(supervisor -> supervisor.awaitBatch(records));
    if (supervisors.size() > 1) {
      deleteCopies(records);
    }

    // If every shard is down, no healthy shard needs the consumer to move on. The records stay in
    // Kafka, so no dead letters are written.
    boolean anyHealthy = supervisors.values().stream().anyMatch(ShardSupervisor::isHealthy);
    if (anyHealthy) {
      supervisors.values().forEach(supervisor -> supervisor.takeDeadLetters().forEach(deadLetters));
    }
    return anyHealthy && consumer.hasJoined();
  }

  /**
   * Deletes the copies of hot keys. Call it after the original entries are deleted, or a reader
   * could copy an old entry again.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Best effort: no mark depends on it.
  private void deleteCopies(List<DecodedInvalidationRecord> records) {
    hotKeys.refresh();
    hotKeys.deleteCopies(
        records.stream()
            .flatMap(decoded -> decoded.targets().values().stream())
            .map(target -> target.name));
  }

  private void followSlotMap() {
    SlotMap latest = shards.time().beforeBlockingOn(shards.map()).join();
    if (latest == slotMap) {
      return;
    }
    slotMap = latest;
    for (Shard gone :
        Sets.difference(supervisors.keySet(), Set.copyOf(latest.shards())).immutableCopy()) {
      log.info("The shard {} has lost or changed its slots", gone);
      ShardSupervisor supervisor = requireNonNull(supervisors.remove(gone));
      // Keep the mark after a failover: the new primary has the same slots, and so the same mark.
      if (latest.shards().stream().noneMatch(shard -> shard.slots().equals(gone.slots()))) {
        supervisor.discardMark();
      }
    }
    latest
        .shards()
        .forEach(
            shard ->
                supervisors.computeIfAbsent(
                    shard, added -> new ShardSupervisor(added, shards, deleter)));
  }
}
