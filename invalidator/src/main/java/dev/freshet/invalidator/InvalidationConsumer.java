package dev.freshet.invalidator;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import dev.freshet.core.TimeSource;
import dev.freshet.topics.LagLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads this invalidator's partitions of the invalidations topic. {@link ShardDispatcher} calls it
 * on the invalidator's thread.
 *
 * <p>The read position comes from the shards' marks, never from the consumer group's offsets:
 * {@link #seekFor(List)} rewinds to the earliest record that any shard still needs (rule 3). A
 * shard that cannot be caught up that way is put in doubt, and is then flushed (rule 8).
 */
final class InvalidationConsumer implements AutoCloseable, ConsumerRebalanceListener {
  private static final Logger log = LoggerFactory.getLogger(InvalidationConsumer.class);
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(50);
  private static final Duration COMMIT_INTERVAL = Duration.ofSeconds(1);

  /**
   * The other shards wait while one shard is rewound. So a shard that is more than this many
   * records behind them is flushed instead.
   */
  private static final long MAX_REWIND_RECORDS = 20_000;

  /**
   * A record from {@link #poll}.
   *
   * @param repeated whether the record is being read again, for a shard that was behind
   */
  record ConsumedRecord(ConsumerRecord<byte[], byte[]> record, boolean repeated) {}

  private final Consumer<byte[], byte[]> consumer;
  private final LagLimit limit;
  private final TimeSource time;
  private final Stopwatch sinceCommit = Stopwatch.createStarted();

  /** For each partition, the offset after the furthest record that any shard has been given. */
  private final Map<TopicPartition, Long> furthestOffsets = new HashMap<>();

  private final Map<TopicPartition, PartitionLagTracker> lagTrackers = new HashMap<>();

  /**
   * Set when the lag exceeds {@code max-lag}. The next {@link #seekFor(List)} skips the backlog.
   */
  private boolean lagLimitExceeded;

  private long polledAt;
  private boolean resetNeeded;
  private boolean joined;

  /** Takes ownership of {@code consumer}, which must belong to the invalidators' group. */
  InvalidationConsumer(
      Consumer<byte[], byte[]> consumer, String topic, LagLimit limit, TimeSource time) {
    this.consumer = consumer;
    this.limit = limit;
    this.time = time;
    consumer.subscribe(List.of(topic), this);
  }

  /**
   * True if the lag exceeds {@code max-lag}. The caller should then call {@link #seekFor(List)},
   * which puts every shard in doubt and skips the backlog.
   */
  boolean isTooFarBehind() {
    return lagLimitExceeded;
  }

  boolean hasJoined() {
    return joined;
  }

  /**
   * Returns whether, since the last call, partitions were assigned or Kafka no longer had a
   * partition's next record. Those partitions stay paused until the next {@link #seekFor(List)}.
   */
  boolean takeResetNeeded() {
    boolean was = resetNeeded;
    resetNeeded = false;
    return was;
  }

  /**
   * Seeks each partition to the earliest record that any of these shards needs, and resumes
   * reading. If no shard is given, pauses instead.
   */
  void seekFor(List<ShardApplier> appliers) {
    Set<TopicPartition> partitions = consumer.assignment();
    if (appliers.isEmpty()) {
      consumer.pause(partitions);
      lagLimitExceeded = false;
      return;
    }
    Map<TopicPartition, Long> beginningOffsets = consumer.beginningOffsets(partitions);
    consumer
        .endOffsets(partitions)
        .forEach(
            (partition, end) ->
                seekPartition(
                    partition, requireNonNull(beginningOffsets.get(partition)), end, appliers));
    lagLimitExceeded = false;
    consumer.resume(partitions);
  }

  List<ConsumedRecord> poll() {
    List<ConsumedRecord> consumed = new ArrayList<>();
    Duration processingTime = time.since(polledAt);
    try {
      ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL_TIMEOUT);
      for (TopicPartition partition : records.partitions()) {
        long furthest = furthestOffsets.getOrDefault(partition, 0L);
        for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
          consumed.add(new ConsumedRecord(record, record.offset() < furthest));
          furthestOffsets.merge(partition, record.offset() + 1, Math::max);
        }
      }
      if (!records.isEmpty()) {
        // Check every partition: a lagging partition also waits while the others are processed.
        consumer.assignment().forEach(partition -> updateLag(partition, processingTime));
      }
    } catch (OffsetOutOfRangeException e) {
      log.warn("Kafka no longer has the next record of {}", e.partitions());
      pauseForReset(e.partitions());
    }
    polledAt = time.tick();
    commitForMonitors();
    return consumed;
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    joined = true;
    // A consumer must have some position, even while it is paused.
    partitions.forEach(partition -> consumer.seek(partition, 0));
    pauseForReset(partitions);
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    furthestOffsets.keySet().removeAll(Set.copyOf(partitions));
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ofSeconds(2)));
  }

  private void updateLag(TopicPartition partition, Duration processingTime) {
    long position = consumer.position(partition);
    long end = position + consumer.currentLag(partition).orElse(0);
    if (limit.isExceededBy(
        lagTrackers
            .computeIfAbsent(partition, first -> new PartitionLagTracker())
            .update(processingTime, position, end))) {
      lagLimitExceeded = true;
    }
  }

  private void pauseForReset(Collection<TopicPartition> partitions) {
    consumer.pause(partitions);
    lagTrackers.keySet().removeAll(Set.copyOf(partitions));
    furthestOffsets.keySet().removeAll(Set.copyOf(partitions));
    resetNeeded = true;
  }

  private void seekPartition(
      TopicPartition partition, long first, long end, List<ShardApplier> appliers) {
    int number = partition.partition();
    if (lagLimitExceeded) {
      lagTrackers.remove(partition);
      appliers.forEach(
          applier ->
              applier.doubtUnless(
                  number, offset -> false, "the invalidator was further behind than max-lag"));
    }
    appliers.forEach(
        applier ->
            applier.doubtUnless(
                number,
                offset -> offset >= first && offset <= end,
                "Kafka no longer has the records after the mark"));
    long furthest =
        Math.min(
            end,
            Math.max(
                furthestOffsets.getOrDefault(partition, first),
                nextOffsets(number, appliers).max().orElse(end)));
    appliers.forEach(
        applier ->
            applier.doubtUnless(
                number,
                offset -> furthest - offset <= MAX_REWIND_RECORDS,
                "the mark is too far behind"));
    furthestOffsets.put(partition, furthest);
    consumer.seek(partition, nextOffsets(number, appliers).min().orElse(furthest));
  }

  private static LongStream nextOffsets(int partition, List<ShardApplier> appliers) {
    return appliers.stream().flatMapToLong(applier -> applier.nextOffset(partition).stream());
  }

  /** Freshet never reads these offsets. They let the usual Kafka tools show the group's lag. */
  private void commitForMonitors() {
    if (sinceCommit.elapsed().compareTo(COMMIT_INTERVAL) > 0 && !furthestOffsets.isEmpty()) {
      sinceCommit.reset().start();
      consumer.commitAsync(
          Map.copyOf(Maps.transformValues(furthestOffsets, OffsetAndMetadata::new)),
          (offsets, failure) -> log.debug("Committed {}", offsets, failure));
    }
  }
}
