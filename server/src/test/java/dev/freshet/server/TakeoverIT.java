package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.server.wiring.RoleName;
import dev.freshet.server.wiring.RunningPipeline;
import dev.freshet.topics.CheckpointReader;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Several of every role. One cdc-consumer leads, and another takes over without a flush. */
class TakeoverIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private FreshCache<Integer, JsonNode> items;

  @Test
  void aStandbyIsReadyAndTakesOverFromALeaderThatStops() {
    begin(DatabaseEngine.POSTGRESQL);
    List<Long> generations = deployment.generations("item");
    String run = runOfTheLastBeat();

    RunningPipeline standby =
        deployment.closeAfterTest(
            RunningPipeline.start(
                deployment.settingsFile(), RoleName.CDC_CONSUMER, RoleName.INVALIDATOR));
    await().until(standby::isReady);
    deployment.awaitCaughtUp();
    assertThat(runOfTheLastBeat()).as("the leader's run").isEqualTo(run);

    deployment.stop();
    assertFollows("new");
    assertThat(deployment.generations("item")).isEqualTo(generations);
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MYSQL"})
  void aLeaderThatHangsIsDeposed_andStandsByWhenItWakes(DatabaseEngine engine) {
    deployment.on(engine).create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    ChildProcess leader = deployment.spawn("cdc-consumer");
    leader.awaitUntil(() -> leader.output().contains("leads"));
    items = deployment.start().cache("item", Integer.class);
    Reads.awaitRedisHit(items, 1);
    List<Long> generations = deployment.generations("item");

    // A first run has a place in the binlog to resume from only after its third beat.
    IntStream.range(0, 4).forEach(beat -> deployment.awaitCaughtUp());
    leader.signal("STOP");
    assertFollows("new");
    leader.signal("CONT");

    leader.awaitUntil(() -> leader.output().contains("stands by"));
    assertFollows("newer");
    assertThat(deployment.generations("item")).isEqualTo(generations);
  }

  @Test
  void aRunOfTheCdcConsumerFencesEveryEarlierOne() {
    deployment
        .create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE)
        .topics()
        .admin()
        .ensureTopics();
    try (Producer<byte[], byte[]> deposed = deployment.topics().fencingProducer()) {
      deposed.initTransactions();
      deposed.beginTransaction();
      deployment.start();

      assertThatThrownBy(
              () ->
                  deposed
                      .send(
                          new ProducerRecord<>(
                              deployment.topics().invalidations(), new byte[] {99}))
                      .get())
          .rootCause()
          .isInstanceOfAny(ProducerFencedException.class, InvalidProducerEpochException.class);
    }
  }

  private void begin(DatabaseEngine engine) {
    items =
        deployment
            .on(engine)
            .create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE)
            .start()
            .cache("item", Integer.class);
    Reads.awaitRedisHit(items, 1);
  }

  private void assertFollows(String name) {
    deployment.sql("update item set name = '" + name + "' where id = 1");
    deployment.awaitCaughtUp();
    assertThat(Reads.name(items, 1)).isEqualTo(name);
  }

  private String runOfTheLastBeat() {
    try (CheckpointReader checkpoints = new CheckpointReader(deployment.topics())) {
      return checkpoints.last().orElseThrow().beat().replaceFirst(" .*", "");
    }
  }
}
