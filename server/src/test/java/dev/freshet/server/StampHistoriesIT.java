package dev.freshet.server;

import static dev.freshet.server.ObservedReads.CLINIC;
import static dev.freshet.server.ObservedReads.OWNER;
import static dev.freshet.server.ObservedReads.PETS;
import static dev.freshet.server.ObservedReads.assertKeptFresh;
import static dev.freshet.server.ObservedReads.change;
import static dev.freshet.server.ObservedReads.open;
import static dev.freshet.server.ObservedReads.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.core.watch.Tag;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.RedisServer;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * For each part of rule 10, the shortest history in which a cache without it serves a stale value.
 */
class StampHistoriesIT {
  private static final String PAGE = "page: {max-staleness: 10m, near: off}";
  private static final String RENAME = "update owners set name = 'amy' where id = 1";

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  @ParameterizedTest
  @EnumSource
  void stampFirst_aChangeBetweenTheQueryAndTheFillInvalidatesTheEntry(DatabaseEngine engine) {
    deployment.on(engine).create(CLINIC, PAGE).start().awaitWatched("owners");
    DataSource observed = deployment.client().observe(deployment.pool());
    AtomicBoolean first = new AtomicBoolean(true);
    FreshCache<Integer, String> pages =
        deployment
            .client()
            .cache("page", Integer.class, Codec.string())
            .loadWith(
                id -> {
                  String name = run(observed, id, OWNER);
                  if (first.getAndSet(false)) {
                    change(deployment, RENAME);
                  }
                  return name;
                });

    assertThat(pages.get(1)).contains("ann");
    assertThat(pages.get(1)).contains("amy");
  }

  @ParameterizedTest
  @EnumSource
  void stampFirst_aStampThatIsTakenAfterTheSnapshotVouchesForNothing(DatabaseEngine engine) {
    deployment.on(engine).create(CLINIC, PAGE).start().awaitWatched("owners", "pets");
    DataSource observed = deployment.client().observe(deployment.pool());
    AtomicReference<Instant> committed = new AtomicReference<>();
    FreshCache<Integer, String> pages =
        deployment
            .client()
            .cache("page", Integer.class, Codec.string())
            .loadWith(
                id -> {
                  try (Connection connection = observed.getConnection()) {
                    connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                    connection.setAutoCommit(false);
                    run(connection, id, PETS);
                    committed.set(Instant.now());
                    change(deployment, RENAME);
                    return run(connection, id, OWNER);
                  }
                });
    assertThat(pages.get(1)).contains("ann");
    awaitMarksPast(committed.get());

    Read<String> read = pages.read(1);

    assertThat(read.value()).contains("ann");
    assertThat(read.asOf()).isBefore(committed.get());
  }

  @Test
  void newToken_aStampThatAnotherLoadCreatesAgainDoesNotReviveTheEntry() {
    deployment.create(CLINIC, PAGE).start().awaitWatched("owners");
    FreshCache<Integer, String> pages = open(deployment, "page", OWNER);
    pages.get(1);

    change(deployment, RENAME);
    assertThat(open(deployment, "other", OWNER).get(1)).contains("amy");

    assertThat(pages.get(1)).contains("amy");
  }

  @Test
  void missingIsMiss_anEvictedStampLeavesNothingForAChangeToDelete() {
    deployment.create(CLINIC, PAGE).start().awaitWatched("owners");
    FreshCache<Integer, String> pages = open(deployment, "page", OWNER);
    pages.get(1);

    assertThat(SharedServers.REDIS.get().call("DEL", stampOfOwner(1))).isEqualTo("1");
    change(deployment, RENAME);

    assertThat(pages.get(1)).contains("amy");
  }

  @ParameterizedTest
  @ValueSource(strings = {"off", "all"})
  void ownMark_aStampOnAShardThatIsBehindHoldsTheEntryBack(String near) {
    List<RedisServer> cluster = deployment.onCluster();
    deployment
        .create(
            CLINIC + "insert into owners select n, 'ann' from generate_series(3, 20) n",
            "page: {max-staleness: 10m, near: " + near + "}")
        .start()
        .awaitWatched("owners");
    FreshCache<Integer, String> pages = open(deployment, "page", OWNER);
    List<Integer> ids = IntStream.rangeClosed(3, 20).boxed().toList();
    pages.getAll(ids);
    int id =
        ids.stream()
            .filter(
                each ->
                    !holderOf(cluster, stampOfOwner(each))
                        .equals(holderOf(cluster, "*:page:*:" + each)))
            .findFirst()
            .orElseThrow();
    RedisServer behind = holderOf(cluster, stampOfOwner(id));
    Source source = near.equals("all") ? Source.NEAR : Source.REDIS;
    Reads.awaitReadFrom(source, pages, id);

    // The shard still answers reads, but refuses the invalidator's deletes.
    behind.call("ACL", "SETUSER", "default", "-unlink");
    Instant committed = Instant.now();
    deployment.sql("update owners set name = 'amy' where id = " + id);
    await()
        .until(
            () ->
                deployment.marks().stream()
                        .filter(mark -> mark.time().orElseThrow().isAfter(committed.plusSeconds(1)))
                        .count()
                    == 2);

    Read<String> read = Reads.awaitReadFrom(source, pages, id);
    assertThat(read.value()).contains("ann");
    assertThat(read.asOf()).isBefore(committed);
    behind.call("ACL", "SETUSER", "default", "+unlink");
    deployment.awaitCaughtUp();
    assertThat(pages.get(id)).contains("amy");
  }

  @Test
  void aStampThatARestartBringsBackIsDeletedBeforeTheMarkMoves() {
    RedisServer redis = SharedServers.SANDBOX.redis();
    deployment.on(redis).create(CLINIC, PAGE).start().awaitWatched("owners");
    FreshCache<Integer, String> pages = open(deployment, "page", OWNER);
    pages.getAll(List.of(1, 2));
    redis.call("SAVE");
    change(deployment, RENAME);

    redis.process().kill();
    redis.start();
    deployment.awaitCaughtUp();

    assertThat(Reads.awaitRedisHit(pages, 1)).contains("amy");
    assertKeptFresh(pages, 2);
  }

  @Test
  void aFlushOfTheStampsInvalidatesEntriesWhoseStampsAreStillThere() {
    deployment.create(CLINIC, PAGE).start().awaitWatched("owners");
    FreshCache<Integer, String> pages = open(deployment, "page", OWNER);
    pages.get(1);
    deployment.stop();
    await()
        .ignoreExceptions()
        .until(
            () ->
                !deployment
                    .database()
                    .column("select pg_drop_replication_slot('" + deployment.name + "_freshet')")
                    .isEmpty());
    deployment.sql(RENAME);

    deployment.start().awaitWatched("owners");

    assertThat(SharedServers.REDIS.get().call("EXISTS", stampOfOwner(1))).isEqualTo("1");
    assertThat(pages.get(1)).contains("amy");
  }

  private void awaitMarksPast(Instant time) {
    await()
        .until(() -> deployment.marks().get(0).time().orElseThrow().isAfter(time.plusSeconds(1)));
  }

  private String stampOfOwner(int id) {
    return deployment.name
        + ":"
        + Tag.ofRows(deployment.table("owners"), "id", "" + id).stampName();
  }

  private static RedisServer holderOf(List<RedisServer> cluster, String pattern) {
    return cluster.stream()
        .filter(node -> !node.call("KEYS", pattern).isEmpty())
        .findFirst()
        .orElseThrow();
  }
}
