package dev.freshet.topics;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.requests.DeleteRecordsRequest;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Names and creates a deployment's topics, and opens clients whose settings keep the promises. */
public final class Topics {
  /** How long any one request to Kafka may take. */
  public static final Duration PATIENCE = Duration.ofSeconds(10);

  /** The detector's store, after which Kafka Streams names a topic. */
  public static final String RANKING_STORE = "ranking";

  private final String deployment;
  private final KafkaSettings settings;

  /** Connects to nothing. */
  public Topics(String deployment, KafkaSettings settings) {
    this.deployment = deployment;
    this.settings = settings;
  }

  /** The topic of {@link Envelope}s. */
  public String invalidations() {
    return deployment + ".invalidations";
  }

  /** The single partition of {@link DeadLetter}s. */
  public TopicPartition deadLetters() {
    return new TopicPartition(deployment + ".dead-letters", 0);
  }

  /** The single, compacted partition of {@link Checkpoint}s. */
  public TopicPartition checkpoints() {
    return new TopicPartition(deployment + ".checkpoints", 0);
  }

  /** The topic of clients' read counts. */
  public String readCounts() {
    return deployment + ".read-counts";
  }

  /** The topic in which Debezium keeps the definitions of MySQL's tables. */
  public String schemaHistory() {
    return deployment + ".schema-history";
  }

  /** The consumer group of the invalidators. */
  public String invalidatorGroup() {
    return deployment + ".invalidator";
  }

  /** The consumer group whose offset says which dead letters have been replayed. */
  public String replayGroup() {
    return deployment + ".dead-letter-replay";
  }

  /** Returns the topics that do not exist; throws if Kafka does not answer. */
  public List<String> missing() {
    try (Admin admin = admin()) {
      return missing(admin).stream().map(NewTopic::name).toList();
    }
  }

  /** Creates the topics that do not exist. */
  public void create() {
    try (Admin admin = admin()) {
      admin
          .createTopics(missing(admin))
          .values()
          .values()
          .forEach(each -> awaitUnless(TopicExistsException.class, each));
    }
  }

  /** Creates the schema history if it does not exist, and returns whether it holds anything. */
  public boolean provideSchemaHistory() {
    try (Admin admin = admin()) {
      if (!outcome(admin.listTopics().names()).contains(schemaHistory())) {
        outcome(
            admin
                .createTopics(
                    List.of(
                        topic(
                            schemaHistory(),
                            1,
                            Map.of(
                                "cleanup.policy",
                                "delete",
                                "retention.ms",
                                "-1",
                                "retention.bytes",
                                "-1"))))
                .all());
      }
    }
    List<TopicPartition> only = List.of(new TopicPartition(schemaHistory(), 0));
    try (KafkaConsumer<byte[], byte[]> consumer = consumer(null)) {
      return !consumer.endOffsets(only).equals(consumer.beginningOffsets(only));
    }
  }

  /** Empties the schema history. */
  public void clearSchemaHistory() {
    try (Admin admin = admin()) {
      outcome(
          admin
              .deleteRecords(
                  Map.of(
                      new TopicPartition(schemaHistory(), 0),
                      RecordsToDelete.beforeOffset(DeleteRecordsRequest.HIGH_WATERMARK)))
              .all());
    }
  }

  /** Returns the settings of Debezium's clients for the schema history. */
  public Map<String, String> ofSchemaHistory() {
    Map<String, String> all = new HashMap<>();
    all.put("kafka.bootstrap.servers", settings.toString());
    properties(Map.of(), Map.of("acks", "all"))
        .forEach((name, value) -> all.put("producer." + name, value.toString()));
    properties(
            Map.of(),
            Map.of(
                "group.id",
                schemaHistory(),
                "enable.auto.commit",
                false,
                "auto.offset.reset",
                "earliest"))
        .forEach((name, value) -> all.put("consumer." + name, value.toString()));
    return all;
  }

  /** Returns how many partitions the invalidations topic has now. */
  public int partitions() {
    try (Admin admin = admin()) {
      Map<String, TopicDescription> found =
          outcome(admin.describeTopics(List.of(invalidations())).allTopicNames());
      return requireNonNull(found.get(invalidations())).partitions().size();
    }
  }

  /** Deletes the consumer groups, which must be idle, and returns the topics that it deleted. */
  public List<String> delete() {
    try (Admin admin = admin()) {
      admin
          .deleteConsumerGroups(
              List.of(invalidatorGroup(), replayGroup(), detectorGroup(), schemaHistory()))
          .deletedGroups()
          .values()
          .forEach(each -> awaitUnless(GroupIdNotFoundException.class, each));
      Set<String> all = outcome(admin.listTopics().names());
      List<String> existing =
          Stream.concat(wanted().stream().map(NewTopic::name), Stream.of(schemaHistory()))
              .filter(all::contains)
              .toList();
      outcome(admin.deleteTopics(existing).all());
      return existing;
    }
  }

  /**
   * Opens a producer that sends at once, in order, and counts a record as sent only when it is
   * safe.
   */
  public Producer<byte[], byte[]> producer() {
    Map<String, Object> properties =
        properties(
            Map.of("linger.ms", 0, "max.block.ms", PATIENCE.toMillis()),
            Map.of("acks", "all", "enable.idempotence", true));
    return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Opens a consumer that never moves its own offset, and so hides no lost record. */
  public KafkaConsumer<byte[], byte[]> consumer(@Nullable String group) {
    Map<String, Object> properties =
        properties(
            Map.of(
                "heartbeat.interval.ms",
                1_000,
                "session.timeout.ms",
                6_000,
                "max.poll.records",
                100),
            Map.of(
                "enable.auto.commit",
                false,
                "auto.offset.reset",
                "none",
                "allow.auto.create.topics",
                false));
    properties.compute("group.id", (name, given) -> group);
    return new KafkaConsumer<>(
        properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  /** Returns the settings of the detector's Kafka Streams. */
  public Map<String, Object> streams() {
    Map<String, Object> properties =
        properties(
            Map.of("heartbeat.interval.ms", 1_000, "session.timeout.ms", 6_000),
            Map.of(
                "application.id",
                detectorGroup(),
                "auto.offset.reset",
                "earliest",
                "commit.interval.ms",
                1_000,
                // Stores are small, so a partition moves at once and not after a warm-up of ten
                // minutes.
                "acceptable.recovery.lag",
                Long.MAX_VALUE));
    properties.keySet().removeAll(Set.of("group.id", "enable.auto.commit"));
    return properties;
  }

  private String detectorGroup() {
    return deployment + ".hotkey-detector";
  }

  private Admin admin() {
    return Admin.create(properties(Map.of(), Map.of()));
  }

  private Map<String, Object> properties(
      Map<String, Object> defaults, Map<String, Object> required) {
    Map<String, Object> properties = new HashMap<>(defaults);
    properties.put("request.timeout.ms", (int) PATIENCE.toMillis());
    properties.put("enable.metrics.push", false);
    properties.putAll(settings.properties());
    properties.putIfAbsent("default.api.timeout.ms", properties.get("request.timeout.ms"));
    properties.putAll(required);
    return properties;
  }

  private List<NewTopic> missing(Admin admin) {
    Set<String> existing = outcome(admin.listTopics().names());
    return wanted().stream().filter(topic -> !existing.contains(topic.name())).toList();
  }

  private List<NewTopic> wanted() {
    Map<String, String> compacted =
        Map.of("cleanup.policy", "compact", "segment.bytes", "" + (16 << 20));
    String hour = "" + Duration.ofHours(1).toMillis();
    return List.of(
        topic(
            invalidations(),
            settings.partitions(),
            Map.of("retention.ms", "" + Duration.ofDays(1).toMillis())),
        topic(deadLetters().topic(), 1, Map.of("retention.ms", "" + Duration.ofDays(7).toMillis())),
        topic(checkpoints().topic(), 1, compacted),
        topic(
            readCounts(), settings.partitions(), Map.of("retention.ms", hour, "segment.ms", hour)),
        topic(
            detectorGroup() + "-" + RANKING_STORE + "-changelog",
            settings.partitions(),
            compacted));
  }

  private NewTopic topic(String name, int partitions, Map<String, String> configs) {
    return new NewTopic(name, Optional.of(partitions), settings.replicationFactor())
        .configs(configs);
  }

  private static void awaitUnless(
      Class<? extends KafkaException> harmless, KafkaFuture<Void> request) {
    try {
      outcome(request);
    } catch (KafkaException e) {
      if (!harmless.isInstance(e)) {
        throw e;
      }
    }
  }

  private static <T> T outcome(KafkaFuture<T> request) {
    try {
      return request.toCompletionStage().toCompletableFuture().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
    }
  }
}
