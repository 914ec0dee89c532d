package dev.freshet.invalidator;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Streams;
import dev.freshet.core.Exceptions;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeadLetter;
import dev.freshet.topics.DeploymentTopics;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the dead letters that have not been replayed yet, and replays them. A dead letter lists the
 * entries that a failing shard could not delete.
 *
 * <p>{@link DeadLetterReplayRole}, the {@code dead-letters} command and the status each use their
 * own instance, which is not thread-safe. A replay only deletes entries and moves no mark, so it is
 * safe to repeat, or to run in two processes at once (rule 1).
 */
public final class DeadLetterReplayer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(DeadLetterReplayer.class);

  private final RedisKeyResolver keyResolver;
  private final TopicPartition partition;
  private final KafkaConsumer<byte[], byte[]> consumer;

  /**
   * The outcome of a replay.
   *
   * @param failure the Redis failure that stopped the replay before the end of the backlog
   */
  public record ReplayResult(long letters, long entries, Optional<String> failure) {}

  /** Opens the dead-letter topic. A topic that does not exist is treated as empty. */
  public DeadLetterReplayer(DeploymentSettings deployment, DeploymentTopics topics) {
    this.keyResolver = new RedisKeyResolver(deployment);
    this.partition = topics.deadLetters();
    this.consumer = topics.consumer(topics.replayGroup());
    consumer.assign(List.of(partition));
  }

  /** Returns how many dead letters have not been replayed. */
  public long backlog() {
    return topicExists() ? Math.max(0, endOffset() - firstPendingOffset()) : 0;
  }

  /** Returns the oldest dead letters that have not been replayed. */
  public List<DeadLetter> list(int limit) {
    return pendingRecords()
        .flatMap(record -> DeadLetter.decode(record.value()).stream())
        .limit(limit)
        .toList();
  }

  /** Replays dead letters in order, and stops at the first letter whose shard still fails. */
  public ReplayResult replay(ShardRouter shards) {
    long letters = 0;
    long entries = 0;
    Optional<String> obstacle = Optional.empty();
    OffsetAndMetadata reached = null;
    for (Iterator<ConsumerRecord<byte[], byte[]>> records = pendingRecords().iterator();
        records.hasNext(); ) {
      ConsumerRecord<byte[], byte[]> record = records.next();
      List<EntryName> names = entriesOf(record);
      try {
        shards.unlink(names.stream().map(keyResolver::keyOf).toList()).join();
      } catch (CompletionException e) {
        obstacle = Optional.of(Exceptions.describe(e));
        break;
      }
      letters++;
      entries += names.size();
      reached = new OffsetAndMetadata(record.offset() + 1);
    }
    if (reached != null) {
      consumer.commitSync(Map.of(partition, reached));
    }
    return new ReplayResult(letters, entries, obstacle);
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  private static List<EntryName> entriesOf(ConsumerRecord<byte[], byte[]> record) {
    Optional<DeadLetter> letter = DeadLetter.decode(record.value());
    if (letter.isEmpty()) {
      log.warn(
          "Skipping the unreadable dead letter at offset {}; its shard is brought up to date from"
              + " its mark",
          record.offset());
    }
    return letter.map(DeadLetter::entries).orElse(List.of());
  }

  /**
   * Returns the records that have not been replayed, up to the topic's current end. The stream
   * polls Kafka only as it is consumed.
   */
  private Stream<ConsumerRecord<byte[], byte[]>> pendingRecords() {
    if (!topicExists()) {
      return Stream.empty();
    }
    long end = endOffset();
    consumer.seek(partition, firstPendingOffset());
    Iterator<List<ConsumerRecord<byte[], byte[]>>> polls =
        new AbstractIterator<>() {
          @Override
          protected @Nullable List<ConsumerRecord<byte[], byte[]>> computeNext() {
            return consumer.position(partition) < end ? poll() : endOfData();
          }
        };
    return Streams.stream(polls).flatMap(List::stream);
  }

  private List<ConsumerRecord<byte[], byte[]>> poll() {
    List<ConsumerRecord<byte[], byte[]>> records =
        consumer.poll(DeploymentTopics.REQUEST_TIMEOUT).records(partition);
    if (records.isEmpty()) {
      throw new KafkaException("Timed out reading " + partition);
    }
    return records;
  }

  private boolean topicExists() {
    return !consumer.partitionsFor(partition.topic()).isEmpty();
  }

  private long firstPendingOffset() {
    OffsetAndMetadata replayed = consumer.committed(Set.of(partition)).get(partition);
    long oldest = requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
    return replayed == null ? oldest : Math.max(oldest, replayed.offset());
  }

  private long endOffset() {
    return requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
  }
}
