package dev.freshet.cdc;

import dev.freshet.topics.DeploymentTopics;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One cdc-consumer's standing among the others. They form a consumer group on the checkpoints'
 * single partition, and whoever has that partition leads. It is for one thread.
 */
final class LeaderElection implements AutoCloseable, ConsumerRebalanceListener {
  private static final Logger log = LoggerFactory.getLogger(LeaderElection.class);

  private final Consumer<byte[], byte[]> member;
  private LeadershipListener standing = LeadershipListener.JOINING;

  enum LeadershipListener {
    JOINING,
    STANDBY,
    LEADER,
    /** Kafka allows it no group. It leads if the log is free, and takes it from nobody. */
    UNELECTED
  }

  LeaderElection(DeploymentTopics topics) {
    this.member = topics.candidate();
    member.subscribe(List.of(topics.checkpoints().topic()), this);
  }

  /** Takes part in any election. Call it often: the others wait for this one's vote. */
  LeadershipListener poll(Duration patience) {
    try {
      if (standing != LeadershipListener.UNELECTED) {
        member.poll(patience);
      }
    } catch (GroupAuthorizationException e) {
      log.warn(
          "No standby can take over from this cdc-consumer if it hangs; see `freshet plan kafka`:"
              + " {}",
          e.getMessage());
      standing = LeadershipListener.UNELECTED;
    }
    return standing;
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> added) {
    // A consumer must have some position, even while it is paused.
    added.forEach(partition -> member.seek(partition, 0));
    member.pause(added);
    LeadershipListener elected =
        member.assignment().stream().anyMatch(partition -> partition.partition() == 0)
            ? LeadershipListener.LEADER
            : LeadershipListener.STANDBY;
    if (elected != standing) {
      log.info(
          elected == LeadershipListener.LEADER
              ? "This cdc-consumer leads"
              : "This cdc-consumer stands by");
    }
    standing = elected;
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> removed) {
    if (standing == LeadershipListener.LEADER) {
      log.info("This cdc-consumer no longer leads");
    }
    standing = LeadershipListener.JOINING;
  }

  /** Leaves the group, so that a standby takes over at once. */
  @Override
  public void close() {
    member.close(CloseOptions.timeout(Duration.ofSeconds(2)));
  }
}
