package dev.freshet.topics;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.requests.DeleteRecordsRequest;

/**
 * Creates, examines and deletes a deployment's topics. Each method throws if Kafka does not answer.
 */
public final class TopicAdmin {
  private final DeploymentTopics topics;
  private final KafkaRequirements requirements;
  private final boolean creates;

  TopicAdmin(DeploymentTopics topics, KafkaRequirements requirements, boolean creates) {
    this.topics = topics;
    this.requirements = requirements;
    this.creates = creates;
  }

  /** Returns the topics that do not exist, or that this user may not see. */
  public List<String> missing() {
    try (Admin admin = topics.openAdmin()) {
      return names(missing(admin, requirements.topics()));
    }
  }

  /**
   * Creates any missing topics. Throws instead if topics are missing and {@code create} is false.
   */
  public void ensureTopics() {
    try (Admin admin = topics.openAdmin()) {
      List<NewTopic> missing = missing(admin, requirements.topics());
      if (!creates && !missing.isEmpty()) {
        throw new KafkaException(
            "the topics "
                + names(missing)
                + " are missing, and `create` is false; see `freshet plan`");
      }
      admin
          .createTopics(missing)
          .values()
          .values()
          .forEach(each -> awaitUnless(TopicExistsException.class, each));
    }
  }

  /** Deletes the schema history, and returns whether there was one. */
  public boolean deleteSchemaHistory() {
    String topic = topics.schemaHistory();
    try (Admin admin = topics.openAdmin()) {
      if (!await(admin.listTopics().names()).contains(topic)) {
        return false;
      }
      // Delete the records first, because a broker may be configured to refuse topic deletion.
      RecordsToDelete all = RecordsToDelete.beforeOffset(DeleteRecordsRequest.HIGH_WATERMARK);
      await(admin.deleteRecords(Map.of(new TopicPartition(topic, 0), all)).all());
      await(admin.deleteTopics(List.of(topic)).all());
      return true;
    }
  }

  /** Returns how many partitions the invalidations topic has now. */
  public int partitions() {
    try (Admin admin = topics.openAdmin()) {
      Map<String, TopicDescription> found =
          await(admin.describeTopics(List.of(topics.invalidations())).allTopicNames());
      return requireNonNull(found.get(topics.invalidations())).partitions().size();
    }
  }

  /**
   * Deletes the consumer groups, which must be idle, and then the topics. Returns the deleted
   * topics.
   */
  public List<String> delete() {
    try (Admin admin = topics.openAdmin()) {
      admin
          .deleteConsumerGroups(requirements.groups())
          .deletedGroups()
          .values()
          .forEach(each -> awaitUnless(GroupIdNotFoundException.class, each));
      Set<String> all = await(admin.listTopics().names());
      List<String> existing =
          Stream.concat(names(requirements.topics()).stream(), Stream.of(topics.schemaHistory()))
              .filter(all::contains)
              .toList();
      await(admin.deleteTopics(existing).all());
      return existing;
    }
  }

  private static List<NewTopic> missing(Admin admin, List<NewTopic> wanted) {
    Set<String> existing = await(admin.listTopics().names());
    return wanted.stream().filter(topic -> !existing.contains(topic.name())).toList();
  }

  private static List<String> names(List<NewTopic> topics) {
    return topics.stream().map(NewTopic::name).toList();
  }

  private static void awaitUnless(
      Class<? extends KafkaException> harmless, KafkaFuture<Void> request) {
    try {
      await(request);
    } catch (KafkaException e) {
      if (!harmless.isInstance(e)) {
        throw e;
      }
    }
  }

  private static <T> T await(KafkaFuture<T> request) {
    try {
      return request.toCompletionStage().toCompletableFuture().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
    }
  }
}
