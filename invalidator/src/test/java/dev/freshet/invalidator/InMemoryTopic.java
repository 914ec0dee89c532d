package dev.freshet.invalidator;

import com.google.common.collect.Maps;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/** A consumer of a topic in memory. Like Kafka, the topic keeps records that have been read. */
final class InMemoryTopic extends MockConsumer<byte[], byte[]> {
  static final String NAME = "invalidations";
  static final int PARTITIONS = 2;
  private static final int MAX_POLL_RECORDS = 100;

  private final Log log;

  /** The records, which outlive each consumer. */
  static final class Log {
    private final List<List<byte[]>> values =
        Stream.<List<byte[]>>generate(ArrayList::new).limit(PARTITIONS).toList();
    private final long[] firstOffsets = new long[PARTITIONS];

    void append(int partition, byte[] value) {
      values.get(partition).add(value);
    }

    /** Drops all of a partition's records so far, as Kafka's retention does. */
    void expire(int partition) {
      firstOffsets[partition] = values.get(partition).size();
    }
  }

  InMemoryTopic(Log log) {
    super("none");
    this.log = log;
  }

  void assignAllPartitions() {
    rebalance(IntStream.range(0, PARTITIONS).mapToObj(i -> new TopicPartition(NAME, i)).toList());
  }

  boolean isReadToTheEnd() {
    return assignment().stream().allMatch(partition -> position(partition) == end(partition));
  }

  @Override
  public synchronized ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    List<TopicPartition> active =
        assignment().stream().filter(partition -> !paused().contains(partition)).toList();
    for (TopicPartition partition : active) {
      if (position(partition) < first(partition)) {
        throw new OffsetOutOfRangeException(Map.of(partition, position(partition)));
      }
    }
    Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> records = new HashMap<>();
    for (TopicPartition partition : active) {
      int number = partition.partition();
      long to = Math.min(end(partition), position(partition) + MAX_POLL_RECORDS);
      for (long offset = position(partition); offset < to; offset++) {
        records
            .computeIfAbsent(partition, same -> new ArrayList<>())
            .add(
                new ConsumerRecord<>(
                    NAME, number, offset, null, log.values.get(number).get((int) offset)));
      }
      seek(partition, to);
    }
    return new ConsumerRecords<>(records, Map.of());
  }

  @Override
  public synchronized Map<TopicPartition, Long> beginningOffsets(
      Collection<TopicPartition> partitions) {
    return Maps.toMap(partitions, this::first);
  }

  @Override
  public synchronized Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
    return Maps.toMap(partitions, this::end);
  }

  @Override
  public OptionalLong currentLag(TopicPartition partition) {
    return OptionalLong.of(end(partition) - position(partition));
  }

  private long first(TopicPartition partition) {
    return log.firstOffsets[partition.partition()];
  }

  private long end(TopicPartition partition) {
    return log.values.get(partition.partition()).size();
  }
}
