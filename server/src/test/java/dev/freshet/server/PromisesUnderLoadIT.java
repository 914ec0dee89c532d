package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.RedisSentinel;
import dev.freshet.sandbox.RedisServer;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Bounded staleness, read your writes and no stuck entry, under a random {@link Workload}. */
@Tag("thorough")
class PromisesUnderLoadIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  @Test
  void aRedisThatGoesBackToAnOldDumpBreaksNoBound() throws IOException {
    RedisServer redis = SharedServers.SANDBOX.redis();
    Workload.createStore(deployment.on(redis)).start();

    Workload workload = new Workload(deployment);
    try (workload) {
      workload.awaitWrites(150);
      redis.call("SAVE");
      workload.awaitWrites(200);
      redis.process().kill();
      workload.awaitWrites(50);
      redis.start();
      workload.awaitWrites(300);
    }

    NoStuckEntry.check(deployment, workload);
    assertThat(deployment.run("dead-letters", "list").out())
        .as("Kafka is the queue while all of Redis is down")
        .startsWith("0 dead");
  }

  @Test
  void aSentinelFailoverThatLosesDeletesBreaksNoBound() throws IOException {
    RedisSentinel redis = SharedServers.SANDBOX.redisSentinel();
    deployment.closeAfterTest(redis::kill);
    Workload.createStore(deployment.on(redis)).start();
    Workload workload = new Workload(deployment);
    try (workload) {
      workload.awaitHits();
      redis.failOverLosing(() -> workload.awaitWrites(100));
      workload.awaitHits();
      workload.awaitWrites(200);
    }
    NoStuckEntry.check(deployment, workload);
  }

  @Test
  void slotsThatMigrateThereAndBackBreakNoBound() throws IOException {
    List<RedisServer> cluster = deployment.onCluster();
    Workload.createStore(deployment).start();
    Workload workload = new Workload(deployment);
    try (workload) {
      workload.awaitHits();
      cluster.get(0).moveSlots(60, cluster.get(1));
      workload.awaitHits();
      cluster.get(1).moveSlots(60, cluster.get(0));
      workload.awaitHits();
      workload.awaitWrites(200);
    }
    NoStuckEntry.check(deployment, workload);
  }

  @Test
  void aHugeTransactionOnAnotherTableBreaksNoBound() throws IOException {
    Workload.createStore(deployment).start();

    Workload workload = new Workload(deployment);
    try (workload) {
      deployment.sql("create table bulk as select generate_series(1, 1000000) n");
      workload.awaitWrites(200);
    }

    NoStuckEntry.check(deployment, workload);
  }
}
