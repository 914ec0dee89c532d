package dev.freshet.invalidator;

import dev.freshet.core.Exceptions;
import dev.freshet.topics.DeadLetter;
import dev.freshet.topics.DeploymentTopics;
import java.time.Duration;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes dead letters to Kafka from the invalidator's thread, without waiting for acknowledgement,
 * so that the healthy shards are not delayed. Losing a dead letter breaks no promise, because the
 * failing shard's mark has not passed the letter's invalidations (rule 3).
 */
final class DeadLetterSender implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(DeadLetterSender.class);

  private final String topic;
  private final Producer<byte[], byte[]> producer;

  DeadLetterSender(DeploymentTopics topics) {
    this.topic = topics.deadLetters().topic();
    this.producer = topics.producer();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback reports the outcome.
  void send(DeadLetter letter) {
    producer.send(
        new ProducerRecord<>(topic, 0, null, letter.encode()),
        (metadata, failure) -> {
          if (failure != null) {
            log.warn(
                "A dead letter for {} was not stored: {}",
                letter.shard(),
                Exceptions.describe(failure));
          }
        });
  }

  @Override
  public void close() {
    producer.close(Duration.ofSeconds(2));
  }
}
