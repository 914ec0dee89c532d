package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.util.concurrent.Futures;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Source;
import dev.freshet.sandbox.PostgresServer;
import dev.freshet.server.wiring.RoleName;
import dev.freshet.server.wiring.RunningPipeline;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A restart flushes nothing; anything that leaves continuity unproven does (rule 8). */
class ContinuityIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private static final String UPDATE = "update item set name = 'new' where id = 1";

  private FreshCache<Integer, JsonNode> items;

  @Test
  void aCleanRestartCatchesUpAndFlushesNothing() {
    begin();
    long flushes = deployment.flushes();

    for (String name : List.of("newer", "new")) {
      deployment.stop();
      deployment.sql(UPDATE.replace("new", name));
      deployment.start();
      assertThat(Reads.name(items, 1)).isEqualTo(name);
    }

    Reads.assertHit(items, 2);
    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void aCleanRestartOfTheDatabaseFlushesNothing() {
    PostgresServer postgres = SharedServers.SANDBOX.postgres();
    deployment.on(postgres);
    begin();

    postgres.stop();
    postgres.start();
    deployment.sql(UPDATE);
    deployment.awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("new");
    Reads.assertHit(items, 2);
  }

  @Test
  void crashRecoveryFlushes() {
    PostgresServer postgres = SharedServers.SANDBOX.postgres();
    deployment.on(postgres);
    begin();

    postgres.crash();
    postgres.start();
    deployment.sql(UPDATE);

    assertFlushed("the database crashed, or was restarted, promoted or replaced");
  }

  @Test
  void aPromotedReplicaFlushes() {
    PostgresServer primary = SharedServers.SANDBOX.postgres();
    deployment.on(primary);
    begin();
    PostgresServer replica = primary.replica();
    deployment.stop();
    primary.stop();

    deployment.moveTo(replica);
    assertThat(deployment.run("check").out()).contains("is a replica");
    deployment.sql("select pg_promote()");
    deployment.sql(UPDATE);
    items = deployment.start().cache("item", Integer.class);

    assertFlushed("the database crashed, or was restarted, promoted or replaced");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select pg_drop_replication_slot('%1$s')",
        "select pg_drop_replication_slot('%1$s'), pg_create_logical_replication_slot('%1$s',"
            + " 'pgoutput')",
        "select pg_replication_slot_advance('%1$s', pg_current_wal_lsn())"
      })
  void aSlotThatSkippedChangesFlushes(String tampering) {
    begin();
    stopAndFreeSlot();
    deployment.sql(UPDATE);
    deployment.sql(tampering.formatted(deployment.name + "_freshet"));

    deployment.start();

    assertFlushed("part of the database's log was lost or skipped");
  }

  @Test
  void aSlotThatLostItsLogIsReplaced() {
    deployment.on(SharedServers.SANDBOX.postgres("max_slot_wal_keep_size=32MB"));
    begin();
    stopAndFreeSlot();
    deployment.sql(UPDATE);
    await()
        .until(
            () -> {
              deployment.sql(
                  "select pg_logical_emit_message(true, 'filler', ''), pg_switch_wal();"
                      + " checkpoint");
              return deployment
                  .database()
                  .column("select wal_status from pg_replication_slots")
                  .contains("lost");
            });
    assertThat(deployment.run("check").out()).contains("has lost WAL");

    deployment.start();

    assertFlushed("part of the database's log was lost or skipped");
  }

  @Test
  void theSlotLetsGoOfTheLogWhileOnlyOtherTablesChange() {
    begin();

    deployment.sql("create table other as select generate_series(1, 100000) n");
    String written = deployment.database().column("select pg_current_wal_lsn()").get(0);

    await()
        .untilAsserted(
            () ->
                assertThat(
                        deployment
                            .database()
                            .column(
                                "select confirmed_flush_lsn >= '"
                                    + written
                                    + "' from pg_replication_slots where database ="
                                    + " current_database()"))
                    .containsExactly("t"));
  }

  @Test
  void aChangeThatDebeziumCannotReadIsSkippedWithAFlush() {
    begin();

    deployment.sql(
        "alter table item add \"NAME\" text; " + UPDATE + "; alter table item drop \"NAME\"");

    assertFlushed("part of the database's log was lost or skipped");
  }

  @Test
  void theLogConnectionLeavesRatherThanBecomeASynchronousStandby() {
    deployment.on(SharedServers.SANDBOX.postgres());
    begin();

    deployment.sql("alter system set synchronous_standby_names = '*'");
    deployment.sql("select pg_reload_conf()");
    await()
        .until(() -> deployment.database().column("select 1 from pg_stat_replication").isEmpty());
    deployment.sql("alter system reset synchronous_standby_names");
    deployment.sql("select pg_reload_conf()");
    deployment.sql(UPDATE);
    deployment.awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("new");
  }

  @Test
  void anUnreadableRecordFlushes() {
    begin();

    try (Producer<byte[], byte[]> producer = deployment.topics().producer()) {
      Futures.getUnchecked(
          producer.send(
              new ProducerRecord<>(deployment.topics().invalidations(), new byte[] {99})));
    }
    deployment.sql(UPDATE);

    assertFlushed("a record in Kafka cannot be read");
  }

  @Test
  void recordsThatKafkaRemovedBeforeTheyWereAppliedFlush() {
    begin();
    deployment.stop();
    deployment.sql(UPDATE);
    try (RunningPipeline alone =
        RunningPipeline.start(deployment.settingsFile(), RoleName.CDC_CONSUMER)) {
      await().until(alone::isReady);
    }
    try (Admin admin = admin()) {
      for (int partition = 0; partition < deployment.topics().admin().partitions(); partition++) {
        TopicPartition whole = new TopicPartition(deployment.topics().invalidations(), partition);
        Futures.getUnchecked(
            admin.deleteRecords(Map.of(whole, RecordsToDelete.beforeOffset(-1))).all());
      }
    }

    deployment.start();

    assertFlushed("Kafka no longer has the records after the mark");
  }

  @Test
  void partitionsMayBeAddedWhileItRuns() {
    begin();

    try (Admin admin = admin()) {
      Futures.getUnchecked(
          admin
              .createPartitions(
                  Map.of(deployment.topics().invalidations(), NewPartitions.increaseTo(5)))
              .all());
    }
    deployment.awaitCaughtUp();
    Reads.assertHit(items, 2);
    deployment.stop();
    deployment.sql(UPDATE);
    deployment.start();

    assertFlushed("the shard is new to Freshet or lost its mark");
  }

  @Test
  void anEvictedMarkFlushes() {
    begin();
    List<Long> before = deployment.generations("item");

    assertThat(SharedServers.REDIS.get().call("DEL", deployment.name + "::mark")).isEqualTo("1");
    deployment.sql(UPDATE);

    assertFlushed("the shard is new to Freshet or lost its mark");
    assertThat(deployment.generations("item")).isNotEqualTo(before);
  }

  private void begin() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();

    items = deployment.cache("item", Integer.class);
    Reads.awaitRedisHit(items, 1);
    Reads.awaitRedisHit(items, 2);
  }

  private void stopAndFreeSlot() {
    deployment.stop();
    await()
        .until(
            () ->
                deployment
                    .database()
                    .column(
                        "select 1 from pg_replication_slots where active and database ="
                            + " current_database()")
                    .isEmpty());
  }

  private void assertFlushed(String cause) {
    deployment.awaitCaughtUp();
    assertThat(Reads.name(items, 1)).isEqualTo("new");
    assertThat(items.read(2).source()).isEqualTo(Source.LOADER);
    assertThat(deployment.lastFlush()).isEqualTo(cause);
  }

  private static Admin admin() {
    return Admin.create(Map.of("bootstrap.servers", SharedServers.KAFKA.get().address()));
  }
}
