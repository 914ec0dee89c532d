package dev.freshet.simulation;

import com.google.common.collect.Maps;
import dev.freshet.topics.CdcCheckpoint;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.KafkaSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;

/**
 * A simulated Kafka, which holds the partitions of the invalidations topic, and the last
 * checkpoint.
 */
public final class SimulatedKafka {
  public static final int PARTITIONS = 2;
  public static final DeploymentTopics TOPICS =
      new DeploymentTopics("sim", new KafkaSettings(Map.of(), PARTITIONS, Optional.empty(), true));

  private final SimulatedWorld world;
  private final List<List<StoredRecord>> logs =
      Stream.<List<StoredRecord>>generate(ArrayList::new).limit(PARTITIONS).toList();
  private final long[] startOffsets = new long[PARTITIONS];
  private byte[] checkpoint;

  private static final class StoredRecord {
    final byte[] value;
    final Headers headers;

    StoredRecord(byte[] value, Headers headers) {
      this.value = value;
      this.headers = headers;
    }
  }

  SimulatedKafka(SimulatedWorld world) {
    this.world = world;
  }

  public Optional<CdcCheckpoint> checkpoint() {
    return CdcCheckpoint.decode(checkpoint);
  }

  /** Removes all records of a random partition, as retention does. */
  void removeRecords() {
    int partition = world.randomInt(PARTITIONS);
    startOffsets[partition] = logs.get(partition).size();
  }

  /**
   * Drops the last records of a random partition, as the election of a lagging replica does. Their
   * offsets are used again.
   */
  void loseLastRecords() {
    int partition = world.randomInt(PARTITIONS);
    List<StoredRecord> log = logs.get(partition);
    log.subList((int) Math.max(startOffsets[partition], log.size() - 3), log.size()).clear();
  }

  void addUnreadableRecord() {
    logs.get(world.randomInt(PARTITIONS))
        .add(new StoredRecord(new byte[] {99}, new RecordHeaders()));
  }

  /**
   * The producer of one cdc-consumer run. Nothing fences it, so its last records may arrive among
   * those of the next run.
   */
  public final class Sender extends MockProducer<byte[], byte[]> {
    private final Map<String, Executor> channels = new HashMap<>();
    private int unacknowledged;
    private boolean failing;

    /**
     * From now on, loses some of the records that have yet to arrive, and reports all of them as
     * failed.
     */
    public void fail() {
      failing = true;
    }

    @Override
    public synchronized Future<RecordMetadata> send(
        ProducerRecord<byte[], byte[]> record, Callback callback) {
      unacknowledged++;
      channels
          .computeIfAbsent(record.topic() + record.partition(), same -> world.orderedChannel())
          .execute(
              () -> {
                if (!failing || world.randomInt(2) == 0) {
                  append(record);
                }
                unacknowledged--;
                callback.onCompletion(null, failing ? new KafkaException("timed out") : null);
              });
      return new CompletableFuture<>();
    }

    @Override
    public synchronized void flush() {
      world.runUntil(() -> unacknowledged == 0);
    }
  }

  /**
   * A consumer that is the only member of its group. A poll never waits, and returns a random
   * number of the available records.
   */
  public final class Receiver extends MockConsumer<byte[], byte[]> {
    private final Map<TopicPartition, Long> positions = new LinkedHashMap<>();
    private final Set<TopicPartition> paused = new HashSet<>();
    private ConsumerRebalanceListener listener;

    public Receiver() {
      super("none");
    }

    @Override
    public synchronized void subscribe(
        Collection<String> topics, ConsumerRebalanceListener listener) {
      this.listener = listener;
    }

    @Override
    public synchronized ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
      if (positions.isEmpty()) {
        listener.onPartitionsAssigned(
            IntStream.range(0, PARTITIONS)
                .mapToObj(i -> new TopicPartition(TOPICS.invalidations(), i))
                .toList());
      }
      List<TopicPartition> open =
          positions.keySet().stream().filter(partition -> !paused.contains(partition)).toList();
      for (TopicPartition partition : open) {
        if (position(partition) < startOffsets[partition.partition()]
            || position(partition) > end(partition)) {
          throw new OffsetOutOfRangeException(Map.of(partition, position(partition)));
        }
      }
      Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> records = new LinkedHashMap<>();
      for (TopicPartition partition : open) {
        long from = position(partition);
        seek(partition, Math.min(end(partition), from + world.randomInt(6)));
        if (position(partition) > from) {
          records.put(
              partition,
              LongStream.range(from, position(partition))
                  .mapToObj(offset -> read(partition, offset))
                  .toList());
        }
      }
      return new ConsumerRecords<>(records, Map.of());
    }

    @Override
    public synchronized Set<TopicPartition> assignment() {
      return positions.keySet();
    }

    @Override
    public synchronized void seek(TopicPartition partition, long offset) {
      positions.put(partition, offset);
    }

    @Override
    public synchronized long position(TopicPartition partition) {
      return positions.get(partition);
    }

    @Override
    public OptionalLong currentLag(TopicPartition partition) {
      return OptionalLong.of(end(partition) - position(partition));
    }

    @Override
    public synchronized void pause(Collection<TopicPartition> partitions) {
      paused.addAll(partitions);
    }

    @Override
    public synchronized void resume(Collection<TopicPartition> partitions) {
      partitions.forEach(paused::remove);
    }

    @Override
    public synchronized Map<TopicPartition, Long> beginningOffsets(
        Collection<TopicPartition> partitions) {
      return Maps.toMap(partitions, partition -> startOffsets[partition.partition()]);
    }

    @Override
    public synchronized Map<TopicPartition, Long> endOffsets(
        Collection<TopicPartition> partitions) {
      return Maps.toMap(partitions, SimulatedKafka.this::end);
    }

    @Override
    public synchronized void commitAsync(
        Map<TopicPartition, OffsetAndMetadata> offsets, OffsetCommitCallback callback) {}
  }

  private void append(ProducerRecord<byte[], byte[]> record) {
    if (record.topic().equals(TOPICS.invalidations())) {
      logs.get(record.partition()).add(new StoredRecord(record.value(), record.headers()));
    } else {
      checkpoint = record.value();
    }
  }

  private long end(TopicPartition partition) {
    return logs.get(partition.partition()).size();
  }

  private ConsumerRecord<byte[], byte[]> read(TopicPartition partition, long offset) {
    StoredRecord stored = logs.get(partition.partition()).get((int) offset);
    return new ConsumerRecord<>(
        partition.topic(),
        partition.partition(),
        offset,
        ConsumerRecord.NO_TIMESTAMP,
        TimestampType.NO_TIMESTAMP_TYPE,
        ConsumerRecord.NULL_SIZE,
        ConsumerRecord.NULL_SIZE,
        null,
        stored.value,
        stored.headers,
        Optional.empty());
  }
}
