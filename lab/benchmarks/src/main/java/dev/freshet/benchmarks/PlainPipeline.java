package dev.freshet.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The usual hand-written pipeline: Debezium writes JSON to Kafka, and a consumer sends a DEL for
 * each record. All settings are the defaults.
 */
public final class PlainPipeline {
  static final String NAME = "plain";

  private static final String TOPIC = "plain.public.item";

  private PlainPipeline() {}

  /** Takes the JDBC URL, the Kafka address and the Redis URI, and runs until it is killed. */
  public static void main(String[] arguments) throws Exception {
    Map<String, Object> kafka = Map.of("bootstrap.servers", arguments[1]);
    DebeziumEngineFactory.createTopic(kafka, TOPIC);
    capture(arguments[0], kafka);
    delete(kafka, arguments[2]);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The benchmark fails if a change never arrives.
  private static void capture(String jdbcUrl, Map<String, Object> kafka) {
    Producer<String, String> producer =
        new KafkaProducer<>(kafka, new StringSerializer(), new StringSerializer());
    Runnable engine =
        DebeziumEngine.create(Json.class)
            .using(DebeziumEngineFactory.defaults(NAME, jdbcUrl))
            .notifying(
                change -> producer.send(new ProducerRecord<>(TOPIC, change.key(), change.value())))
            .build();
    new Thread(engine, "debezium").start();
  }

  private static void delete(Map<String, Object> kafka, String redisUri) throws IOException {
    RedisCommands<String, String> redis = RedisClient.create(redisUri).connect().sync();
    ObjectMapper json = new ObjectMapper();
    Map<String, Object> properties = new HashMap<>(kafka);
    properties.putAll(Map.of("group.id", "plain", "auto.offset.reset", "earliest"));
    try (KafkaConsumer<String, String> consumer =
        new KafkaConsumer<>(properties, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(TOPIC));
      while (true) {
        for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
          redis.del(NAME + ":" + json.readTree(record.key()).at("/payload/id").asInt());
        }
      }
    }
  }
}
