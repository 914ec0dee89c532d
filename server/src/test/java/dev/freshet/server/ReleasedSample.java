package dev.freshet.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Maps;
import com.google.common.io.Resources;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.topics.CdcCheckpoint;
import dev.freshet.topics.DeploymentTopics;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * What the first release stored while it ran against one database. It cached a few keys, saw one
 * update, and was stopped. Of each Kafka partition the last records are kept, and bytes are in
 * Base64.
 *
 * @param redisVariants the hashes that hold entries
 * @param beatTable the texts of its two rows; null on PostgreSQL
 */
record ReleasedSample(
    String schema,
    String caches,
    Map<String, byte[]> redisStrings,
    Map<String, Map<String, String>> redisHashes,
    Map<String, Map<String, byte[]>> redisVariants,
    List<KafkaRecord> kafka,
    List<String> beatTable) {

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record KafkaRecord(String topic, int partition, long offset, byte[] key, byte[] value) {}

  static ReleasedSample of(DatabaseEngine engine) throws IOException {
    return new ObjectMapper()
        .readValue(text(engine.name().toLowerCase(Locale.ROOT) + ".json"), ReleasedSample.class);
  }

  static String text(String file) throws IOException {
    return Resources.toString(
        Resources.getResource(ReleasedSample.class, "released/" + file), UTF_8);
  }

  List<byte[]> valuesIn(String topicSuffix) {
    return kafka.stream()
        .filter(record -> record.topic().endsWith(topicSuffix))
        .map(KafkaRecord::value)
        .toList();
  }

  void restoreRedis(ShardRouter shards) {
    redisStrings.forEach((key, value) -> call(shards, key, redis -> redis.set(bytes(key), value)));
    Stream.concat(
            redisVariants.entrySet().stream(),
            Maps.transformValues(
                redisHashes, hash -> Maps.transformValues(hash, ReleasedSample::bytes))
                .entrySet()
                .stream())
        .forEach(
            hash ->
                hash.getValue()
                    .forEach(
                        (field, value) ->
                            call(
                                shards,
                                hash.getKey(),
                                redis -> redis.hset(bytes(hash.getKey()), bytes(field), value))));
  }

  /** Marks name offsets, so each record is repeated until it stands at its own. */
  void restoreKafka(DeploymentTopics topics, CdcCheckpoint checkpoint) throws Exception {
    topics.admin().ensureTopics();
    try (Admin admin =
            Admin.create(Map.of("bootstrap.servers", SharedServers.KAFKA.get().address()));
        Producer<byte[], byte[]> producer = topics.producer()) {
      if (!valuesIn("schema-history").isEmpty()) {
        admin.createTopics(List.of(new NewTopic(topics.schemaHistory(), 1, (short) 1))).all().get();
      }
      for (KafkaRecord kept : kafka) {
        ProducerRecord<byte[], byte[]> record =
            new ProducerRecord<>(
                kept.topic(),
                kept.partition(),
                kept.key(),
                kept.topic().endsWith("checkpoints") ? checkpoint.encode() : kept.value());
        for (long offset = -1; offset < kept.offset(); ) {
          offset = producer.send(record).get().offset();
        }
      }
    }
  }

  private static <T> void call(
      ShardRouter shards,
      String key,
      Function<RedisAsyncCommands<byte[], byte[]>, RedisFuture<T>> command) {
    T unused = shards.ask(bytes(key), link -> link.call(command)).join();
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }
}
