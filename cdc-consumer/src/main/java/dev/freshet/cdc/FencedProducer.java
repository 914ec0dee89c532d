package dev.freshet.cdc;

import com.google.common.base.Stopwatch;
import dev.freshet.core.Exceptions;
import dev.freshet.topics.DeploymentTopics;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run's producer. All runs share a transactional id, so Kafka refuses the records of every
 * earlier run once this one has opened: a deposed leader is fenced.
 *
 * <p>That is all that the transactions are for. Freshet's consumers read what is uncommitted, and a
 * transaction ends only now and then, so that it does not time out and its topics can be compacted.
 */
final class FencedProducer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(FencedProducer.class);
  private static final Duration COMMIT_EVERY = Duration.ofMinutes(1);
  private static final Duration LAST_RECORDS_WAIT = Duration.ofSeconds(2);

  private final Producer<byte[], byte[]> producer;
  private final boolean fenced;
  private final Stopwatch inTransaction = Stopwatch.createStarted();
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();

  FencedProducer(Producer<byte[], byte[]> producer, boolean fenced) {
    this.producer = producer;
    this.fenced = fenced;
  }

  /**
   * Some clusters allow no transactions. The promises hold without them, since records of two runs
   * that mingle are found out by their stamps, and flush.
   */
  static FencedProducer open(DeploymentTopics topics) {
    Producer<byte[], byte[]> producer = topics.fencingProducer();
    try {
      producer.initTransactions();
      producer.beginTransaction();
      return new FencedProducer(producer, true);
    } catch (KafkaException e) {
      producer.close(Duration.ZERO);
      // Throws if Kafka is merely away.
      int unused = topics.admin().partitions();
      log.warn(
          "Kafka begins no transaction, so an earlier leader is not fenced, and may cause a flush."
              + " Are the rights of `freshet plan kafka` given, and are there as many brokers as"
              + " transaction.state.log.replication.factor? {}",
          Exceptions.describe(e));
      return new FencedProducer(topics.producer(), false);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback keeps the outcome.
  void send(ProducerRecord<byte[], byte[]> record) {
    requireNoFailure();
    producer.send(record, (metadata, problem) -> failure.compareAndSet(null, problem));
  }

  /** Returns once Kafka holds everything sent so far, or throws. */
  void awaitAcknowledged() {
    producer.flush();
    requireNoFailure();
    if (fenced && inTransaction.elapsed().compareTo(COMMIT_EVERY) > 0) {
      producer.commitTransaction();
      producer.beginTransaction();
      inTransaction.reset().start();
    }
  }

  @Override
  public void close() {
    producer.close(LAST_RECORDS_WAIT);
  }

  private void requireNoFailure() {
    Exception cause = failure.get();
    if (cause != null) {
      throw new KafkaException("Kafka did not take a record", cause);
    }
  }
}
