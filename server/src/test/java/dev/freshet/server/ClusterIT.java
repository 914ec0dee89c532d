package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import dev.freshet.client.FreshCache;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.sandbox.RedisServer;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Three shards, of which one fails or changes its slots. */
class ClusterIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private static final int ROWS = 60;

  private final List<RedisServer> cluster = SharedServers.SANDBOX.redisCluster(3);
  private final RedisServer victim = cluster.get(2);
  private FreshCache<Integer, JsonNode> items;

  @BeforeEach
  void cacheEveryRow() {
    deployment
        .on(victim, cluster.get(0))
        .create(
            DeploymentFixture.ITEMS
                + "insert into item select generate_series(3, "
                + ROWS
                + "), 'old'",
            DeploymentFixture.ITEM_CACHE)
        .start();
    items = deployment.cache("item", Integer.class);
    ids().forEach(id -> Reads.awaitRedisHit(items, id));
  }

  @AfterEach
  void stopCluster() {
    deployment.stop();
    cluster.forEach(node -> node.process().kill());
  }

  @Test
  void aStoppedShardGetsDeadLettersWhileTheOthersMoveOnAndIsRightWhenItReturns() {
    List<String> its = entriesOn(victim);
    List<Long> generations = deployment.generations("item");

    stopVictimAndUpdate();
    Instant updated = Instant.now();
    await()
        .untilAsserted(
            () ->
                assertThat(deployment.marks())
                    .hasSize(2)
                    .allMatch(mark -> mark.time().orElseThrow().isAfter(updated)));

    JsonNode letters = deployment.runJson("dead-letters", "list").get("letters");
    assertThat(letters.findValuesAsText("shard")).containsOnly("127.0.0.1:" + victim.port());
    assertThat(
            letters.findValues("entries").stream()
                .flatMap(Streams::stream)
                .map(entry -> deployment.name + ":" + entry.asText()))
        .containsExactlyInAnyOrderElementsOf(its);
    assertThat(deployment.run("status").status()).isEqualTo(1);
    assertAllNew();

    victim.start();
    await().until(() -> deployment.run("dead-letters", "list").out().startsWith("0 dead"));
    deployment.awaitCaughtUp();

    assertAllNew();
    assertThat(deployment.generations("item")).isEqualTo(generations);
  }

  @Test
  void anOperatorReplaysDeadLettersWithoutMovingAMark() {
    stopVictimAndUpdate();
    deployment.stop();
    assertThat(deployment.run("dead-letters", "replay").status()).isEqualTo(1);
    victim.start();
    assertThat(entriesOn(victim)).isNotEmpty();
    List<Optional<Instant>> times =
        await().until(deployment::marks, marks -> marks.size() == 3).stream()
            .map(ShardMark::time)
            .toList();

    assertThat(deployment.run("dead-letters", "replay").out()).contains("0 wait");

    assertThat(entriesOn(victim)).isEmpty();
    assertThat(deployment.marks().stream().map(ShardMark::time)).isEqualTo(times);
  }

  @Test
  void anEntryThatMigratesAwayAndBackIsNotServedStale() {
    String key = entriesOn(victim).get(0);

    migrate(key, victim, cluster.get(0));
    deployment.sql("update item set name = 'away'");
    await()
        .untilAsserted(
            () ->
                assertThat(
                        ids()
                            .map(
                                id ->
                                    Reads.awaitRedisHit(items, id)
                                        .orElseThrow()
                                        .get("name")
                                        .asText()))
                    .containsOnly("away"));
    deployment.sql("update item set name = 'new'");
    migrate(key, cluster.get(0), victim);

    await()
        .untilAsserted(
            () ->
                assertThat(
                        ids()
                            .map(
                                id ->
                                    Reads.awaitRedisHit(items, id)
                                        .orElseThrow()
                                        .get("name")
                                        .asText()))
                    .containsOnly("new"));
    deployment.awaitCaughtUp();
    assertAllNew();
  }

  private void stopVictimAndUpdate() {
    victim.call("SAVE");
    victim.process().kill();
    deployment.sql("update item set name = 'new'");
    await().until(() -> deployment.run("dead-letters", "list").out().contains(" item:"));
  }

  private void migrate(String key, RedisServer from, RedisServer to) {
    String slot = from.call("CLUSTER", "KEYSLOT", key);
    String target = to.call("CLUSTER", "MYID");
    to.call("CLUSTER", "SETSLOT", slot, "IMPORTING", from.call("CLUSTER", "MYID"));
    from.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target);
    from.call("CLUSTER", "GETKEYSINSLOT", slot, "100")
        .lines()
        .forEach(each -> from.call("MIGRATE", "127.0.0.1", "" + to.port(), each, "0", "5000"));
    Stream.concat(Stream.of(to), cluster.stream())
        .forEach(node -> node.call("CLUSTER", "SETSLOT", slot, "NODE", target));
  }

  private List<String> entriesOn(RedisServer node) {
    return node.call("KEYS", deployment.name + ":item:*").lines().toList();
  }

  private void assertAllNew() {
    assertThat(ids().map(id -> Reads.name(items, id))).containsOnly("new");
  }

  private static Stream<Integer> ids() {
    return IntStream.rangeClosed(1, ROWS).boxed();
  }
}
