package dev.freshet.benchmarks;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * A hand-written pipeline that is tuned for speed, with no gate and no marks. Debezium polls often.
 * Each Kafka record holds the keys of one batch and is sent at once, and the consumer deletes the
 * keys with one UNLINK.
 */
public final class TunedPipeline {
  static final String NAME = "tuned";

  private TunedPipeline() {}

  /**
   * Takes the JDBC URL, the Kafka address, the Redis URI and the poll interval in milliseconds, and
   * runs until it is killed.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The benchmark fails if a change never arrives.
  public static void main(String[] arguments) throws ExecutionException, InterruptedException {
    Map<String, Object> kafka = Map.of("bootstrap.servers", arguments[1], "linger.ms", 0);
    DebeziumEngineFactory.createTopic(kafka, NAME);
    Producer<String, String> producer =
        new KafkaProducer<>(kafka, new StringSerializer(), new StringSerializer());
    new Thread(
            DebeziumEngineFactory.tuned(
                NAME,
                arguments[0],
                Integer.parseInt(arguments[3]),
                ids -> producer.send(new ProducerRecord<>(NAME, Joiner.on(' ').join(ids)))))
        .start();

    RedisCommands<String, String> redis = RedisClient.create(arguments[2]).connect().sync();
    try (KafkaConsumer<String, String> consumer =
        new KafkaConsumer<>(kafka, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(new TopicPartition(NAME, 0)));
      consumer.seekToBeginning(consumer.assignment());
      while (true) {
        List<String> keys = new ArrayList<>();
        for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
          Splitter.on(' ').split(record.value()).forEach(id -> keys.add(NAME + ":" + id));
        }
        if (!keys.isEmpty()) {
          redis.unlink(keys.toArray(String[]::new));
        }
      }
    }
  }
}
