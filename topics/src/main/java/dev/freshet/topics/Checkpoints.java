package dev.freshet.topics;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads where the cdc-consumer has come to. It is for one thread at a time. */
public final class Checkpoints implements AutoCloseable {
  private final TopicPartition partition;
  private final KafkaConsumer<byte[], byte[]> consumer;

  /** Opens the topic; one that does not exist has no checkpoint. */
  public Checkpoints(Topics topics) {
    this.partition = topics.checkpoints();
    this.consumer = topics.consumer(null);
  }

  /** Returns the last checkpoint; empty if there is none, or it cannot be read. */
  public Optional<Checkpoint> last() {
    if (consumer.partitionsFor(partition.topic()).isEmpty()) {
      return Optional.empty();
    }
    List<TopicPartition> only = List.of(partition);
    long end = requireNonNull(consumer.endOffsets(only).get(partition));
    if (end == requireNonNull(consumer.beginningOffsets(only).get(partition))) {
      return Optional.empty();
    }
    consumer.assign(only);
    consumer.seek(partition, end - 1);
    List<ConsumerRecord<byte[], byte[]>> records =
        consumer.poll(Topics.PATIENCE).records(partition);
    if (records.isEmpty()) {
      throw new KafkaException("Timed out reading " + partition);
    }
    return Checkpoint.decode(records.get(records.size() - 1).value());
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
