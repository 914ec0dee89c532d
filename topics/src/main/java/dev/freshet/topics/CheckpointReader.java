package dev.freshet.topics;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads the latest {@link CdcCheckpoint} from Kafka, for a cdc-consumer that is resuming and for
 * status reports. Reads block, and the class is not thread-safe.
 */
public final class CheckpointReader implements AutoCloseable {
  private static final int FIRST_SPAN = 4;

  private final TopicPartition partition;
  private final KafkaConsumer<byte[], byte[]> consumer;

  /** Opens a consumer for the checkpoint topic. A missing topic counts as having no checkpoint. */
  public CheckpointReader(DeploymentTopics topics) {
    this.partition = topics.checkpoints();
    this.consumer = topics.consumer(null);
  }

  /** Returns the last checkpoint; empty if there is none, or it cannot be read. */
  public Optional<CdcCheckpoint> last() {
    if (consumer.partitionsFor(partition.topic()).isEmpty()) {
      return Optional.empty();
    }
    List<TopicPartition> only = List.of(partition);
    long end = requireNonNull(consumer.endOffsets(only).get(partition));
    long first = requireNonNull(consumer.beginningOffsets(only).get(partition));
    consumer.assign(only);
    // The last offsets may hold no record: transaction markers take up offsets, and an aborted
    // transaction's records may have been removed. So search backwards in growing spans.
    for (long span = FIRST_SPAN; ; span *= FIRST_SPAN) {
      Optional<ConsumerRecord<byte[], byte[]>> last = lastBetween(Math.max(first, end - span), end);
      if (last.isPresent() || end - span <= first) {
        return last.flatMap(record -> CdcCheckpoint.decode(record.value()));
      }
    }
  }

  private Optional<ConsumerRecord<byte[], byte[]>> lastBetween(long from, long end) {
    consumer.seek(partition, from);
    ConsumerRecord<byte[], byte[]> last = null;
    for (long position = from; position < end; ) {
      last = Iterables.getLast(consumer.poll(DeploymentTopics.REQUEST_TIMEOUT), last);
      long reached = consumer.position(partition);
      if (reached == position) {
        throw new KafkaException("Timed out reading " + partition);
      }
      position = reached;
    }
    return Optional.ofNullable(last);
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
