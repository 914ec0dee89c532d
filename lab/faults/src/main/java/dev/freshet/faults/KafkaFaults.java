package dev.freshet.faults;

import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Futures;
import dev.freshet.topics.Topics;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Faults of the broker, and of what it holds. */
final class KafkaFaults {
  private KafkaFaults() {}

  static List<Fault> all() {
    return List.of(
        Fault.passing(
            "kafka-restart",
            Fault.Part.KAFKA,
            (stage, random) -> {
              stage.kafka.process().stop();
              stage.kafka.start();
            }),
        Fault.passing(
            "kafka-frozen",
            Fault.Part.KAFKA,
            (stage, random) ->
                Waiting.whileFrozen(
                    List.of(stage.kafka.process()), () -> Waiting.rest(Waiting.HOLD))),
        behindTheInvalidators("kafka-lost-offsets", KafkaFaults::deleteGroup),
        behindTheInvalidators("kafka-retention", KafkaFaults::deleteRecords),
        new Fault(
            "kafka-added-partition",
            Set.of(Fault.Part.KAFKA, Fault.Part.CDC_CONSUMER),
            (stage, random) -> addPartition(stage)),
        Fault.passing(
            "kafka-unreadable-record",
            Fault.Part.KAFKA,
            (stage, random) -> {
              try (Producer<byte[], byte[]> producer = stage.topics.producer()) {
                Futures.getUnchecked(
                    producer.send(
                        new ProducerRecord<>(
                            stage.topics.invalidations(), 0, null, new byte[] {99})));
              }
            }));
  }

  /** Both are frozen first, so that there are records that they have not applied. */
  private static Fault behindTheInvalidators(String name, BiConsumer<Admin, Topics> loss) {
    return new Fault(
        name,
        Set.of(Fault.Part.KAFKA, Fault.Part.INVALIDATOR),
        (stage, random) -> {
          try (Admin admin = admin(stage)) {
            Waiting.whileFrozen(
                Lists.transform(stage.invalidators, Member::process),
                () -> {
                  Waiting.rest(Items.BOUND);
                  loss.accept(admin, stage.topics);
                });
          }
          return Fault.OVER;
        });
  }

  private static void deleteGroup(Admin admin, Topics topics) {
    // Kafka refuses until it has given the members up.
    Waiting.until(
        "the group is deleted",
        () ->
            admin
                .deleteConsumerGroups(List.of(topics.invalidatorGroup()))
                .all()
                .toCompletionStage()
                .handle((done, refusal) -> refusal == null)
                .toCompletableFuture()
                .join());
  }

  private static void deleteRecords(Admin admin, Topics topics) {
    Map<TopicPartition, RecordsToDelete> all =
        IntStream.range(0, topics.admin().partitions())
            .boxed()
            .collect(
                toMap(
                    number -> new TopicPartition(topics.invalidations(), number),
                    number -> RecordsToDelete.beforeOffset(-1)));
    Futures.getUnchecked(admin.deleteRecords(all).all());
  }

  /** Only a new leader uses the partition. */
  private static Runnable addPartition(Stage stage) {
    try (Admin admin = admin(stage)) {
      NewPartitions more = NewPartitions.increaseTo(stage.topics.admin().partitions() + 1);
      Futures.getUnchecked(
          admin.createPartitions(Map.of(stage.topics.invalidations(), more)).all());
    }
    return ProcessFaults.freeze(stage.leader());
  }

  private static Admin admin(Stage stage) {
    return Admin.create(Map.of("bootstrap.servers", stage.kafka.address()));
  }
}
