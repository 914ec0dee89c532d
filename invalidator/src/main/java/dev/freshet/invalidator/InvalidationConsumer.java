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

/** This invalidator's share of the invalidations topic, read from wherever the marks require. */
final class InvalidationConsumer implements AutoCloseable, ConsumerRebalanceListener {
  private static final Logger log = LoggerFactory.getLogger(InvalidationConsumer.class);
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration COMMIT_EVERY = Duration.ofSeconds(1);

  /** The other shards wait while one is rewound, so one that is further behind them is flushed. */
  private static final long LONGEST_REWIND_RECORDS = 20_000;

  /**
   * A record.
   *
   * @param repeated whether it is being read again, for a shard that was behind
   */
  record ConsumedRecord(ConsumerRecord<byte[], byte[]> record, boolean repeated) {}

  private final Consumer<byte[], byte[]> consumer;
  private final LagLimit limit;
  private final TimeSource time;
  private final Stopwatch sinceCommit = Stopwatch.createStarted();

  /** For each partition, the offset after the furthest record that any shard has been given. */
  private final Map<TopicPartition, Long> fronts = new HashMap<>();

  private final Map<TopicPartition, PartitionLagTracker> backlogs = new HashMap<>();

  /** Whether all records are given up when the feed is next placed. */
  private boolean overdue;

  private long polledAt;
  private boolean upset;
  private boolean joined;

  /** Takes over a consumer of the invalidators' group. */
  InvalidationConsumer(
      Consumer<byte[], byte[]> consumer, String topic, LagLimit limit, TimeSource time) {
    this.consumer = consumer;
    this.limit = limit;
    this.time = time;
    consumer.subscribe(List.of(topic), this);
  }

  /** Whether it should be placed again, which then skips to the end. */
  boolean isTooFarBehind() {
    return overdue;
  }

  boolean hasJoined() {
    return joined;
  }

  /**
   * Whether the partitions or their logs have changed since the last call. The feed then pauses.
   */
  boolean takeUpset() {
    boolean was = upset;
    upset = false;
    return was;
  }

  /** Moves to the earliest record that any of these shards needs; pauses if there are none. */
  void place(List<ShardApplier> shards) {
    Set<TopicPartition> partitions = consumer.assignment();
    if (shards.isEmpty()) {
      consumer.pause(partitions);
      overdue = false;
      return;
    }
    Map<TopicPartition, Long> firsts = consumer.beginningOffsets(partitions);
    consumer
        .endOffsets(partitions)
        .forEach(
            (partition, end) ->
                place(partition, requireNonNull(firsts.get(partition)), end, shards));
    overdue = false;
    consumer.resume(partitions);
  }

  List<ConsumedRecord> poll() {
    List<ConsumedRecord> arrivals = new ArrayList<>();
    Duration worked = time.since(polledAt);
    try {
      ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
      for (TopicPartition partition : records.partitions()) {
        long front = fronts.getOrDefault(partition, 0L);
        for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
          arrivals.add(new ConsumedRecord(record, record.offset() < front));
          fronts.merge(partition, record.offset() + 1, Math::max);
        }
      }
      if (!records.isEmpty()) {
        // One that is behind waits while the others are worked on.
        consumer.assignment().forEach(partition -> noteLag(partition, worked));
      }
    } catch (OffsetOutOfRangeException e) {
      log.warn("Kafka no longer has the next record of {}", e.partitions());
      upset(e.partitions());
    }
    polledAt = time.tick();
    commitForMonitors();
    return arrivals;
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    joined = true;
    // A consumer must have some position, even while it is paused.
    partitions.forEach(partition -> consumer.seek(partition, 0));
    upset(partitions);
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    fronts.keySet().removeAll(Set.copyOf(partitions));
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ofSeconds(2)));
  }

  private void noteLag(TopicPartition partition, Duration worked) {
    long position = consumer.position(partition);
    long end = position + consumer.currentLag(partition).orElse(0);
    if (limit.isPassedBy(
        backlogs
            .computeIfAbsent(partition, first -> new PartitionLagTracker())
            .after(worked, position, end))) {
      overdue = true;
    }
  }

  private void upset(Collection<TopicPartition> partitions) {
    consumer.pause(partitions);
    backlogs.keySet().removeAll(Set.copyOf(partitions));
    fronts.keySet().removeAll(Set.copyOf(partitions));
    upset = true;
  }

  private void place(TopicPartition partition, long first, long end, List<ShardApplier> shards) {
    int number = partition.partition();
    if (overdue) {
      backlogs.remove(partition);
      shards.forEach(
          shard ->
              shard.doubtUnless(
                  number, offset -> false, "the invalidator was further behind than max-lag"));
    }
    shards.forEach(
        shard ->
            shard.doubtUnless(
                number,
                offset -> offset >= first && offset <= end,
                "Kafka no longer has the records after the mark"));
    long front =
        Math.min(
            end,
            Math.max(
                fronts.getOrDefault(partition, first), offsets(number, shards).max().orElse(end)));
    shards.forEach(
        shard ->
            shard.doubtUnless(
                number,
                offset -> front - offset <= LONGEST_REWIND_RECORDS,
                "the mark is too far behind"));
    fronts.put(partition, front);
    consumer.seek(partition, offsets(number, shards).min().orElse(front));
  }

  private static LongStream offsets(int partition, List<ShardApplier> shards) {
    return shards.stream().flatMapToLong(shard -> shard.nextOffset(partition).stream());
  }

  /** Nothing here reads these offsets; they let the usual Kafka tools show the group's lag. */
  private void commitForMonitors() {
    if (sinceCommit.elapsed().compareTo(COMMIT_EVERY) > 0 && !fronts.isEmpty()) {
      sinceCommit.reset().start();
      consumer.commitAsync(
          Map.copyOf(Maps.transformValues(fronts, OffsetAndMetadata::new)),
          (offsets, failure) -> log.debug("Committed {}", offsets, failure));
    }
  }
}
