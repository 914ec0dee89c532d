package dev.freshet.cdc;

import static java.util.Objects.requireNonNull;

import dev.freshet.topics.Checkpoint;
import dev.freshet.topics.Topics;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Finds where the last run left off. */
final class Checkpoints {
  private Checkpoints() {}

  /** Returns the last checkpoint; empty if there is none, or it cannot be read. */
  static Optional<Checkpoint> last(Topics topics) {
    TopicPartition partition = topics.checkpoints();
    List<TopicPartition> only = List.of(partition);
    try (KafkaConsumer<byte[], byte[]> consumer = topics.consumer(null)) {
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
  }
}
