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
  @RegisterExtension final DeploymentFixture site = new DeploymentFixture();

  private static final String UPDATE = "update item set name = 'new' where id = 1";

  private FreshCache<Integer, JsonNode> items;

  @Test
  void aCleanRestartCatchesUpAndFlushesNothing() {
    begin();
    long flushes = site.flushes();

    for (String name : List.of("newer", "new")) {
      site.stop();
      site.sql(UPDATE.replace("new", name));
      site.start();
      assertThat(Reads.name(items, 1)).isEqualTo(name);
    }

    Reads.assertHit(items, 2);
    assertThat(site.flushes()).isEqualTo(flushes);
  }

  @Test
  void aCleanRestartOfTheDatabaseFlushesNothing() {
    PostgresServer postgres = SharedServers.SANDBOX.postgres();
    site.on(postgres);
    begin();

    postgres.stop();
    postgres.start();
    site.sql(UPDATE);
    site.awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("new");
    Reads.assertHit(items, 2);
  }

  @Test
  void crashRecoveryFlushes() {
    PostgresServer postgres = SharedServers.SANDBOX.postgres();
    site.on(postgres);
    begin();

    postgres.crash();
    postgres.start();
    site.sql(UPDATE);

    assertFlushed("the database crashed, or was restarted, promoted or replaced");
  }

  @Test
  void aPromotedReplicaFlushes() {
    PostgresServer primary = SharedServers.SANDBOX.postgres();
    site.on(primary);
    begin();
    PostgresServer replica = primary.replica();
    site.stop();
    primary.stop();

    site.moveTo(replica);
    assertThat(site.run("check").out()).contains("is a replica");
    site.sql("select pg_promote()");
    site.sql(UPDATE);
    items = site.start().cache("item", Integer.class);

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
    site.sql(UPDATE);
    site.sql(tampering.formatted(site.name + "_freshet"));

    site.start();

    assertFlushed("part of the database's log was lost or skipped");
  }

  @Test
  void aSlotThatLostItsLogIsReplaced() {
    site.on(SharedServers.SANDBOX.postgres("max_slot_wal_keep_size=32MB"));
    begin();
    stopAndFreeSlot();
    site.sql(UPDATE);
    await()
        .until(
            () -> {
              site.sql(
                  "select pg_logical_emit_message(true, 'filler', ''), pg_switch_wal();"
                      + " checkpoint");
              return site.database()
                  .column("select wal_status from pg_replication_slots")
                  .contains("lost");
            });
    assertThat(site.run("check").out()).contains("has lost WAL");

    site.start();

    assertFlushed("part of the database's log was lost or skipped");
  }

  @Test
  void theSlotLetsGoOfTheLogWhileOnlyOtherTablesChange() {
    begin();

    site.sql("create table other as select generate_series(1, 100000) n");
    String written = site.database().column("select pg_current_wal_lsn()").get(0);

    await()
        .untilAsserted(
            () ->
                assertThat(
                        site.database()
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

    site.sql("alter table item add \"NAME\" text; " + UPDATE + "; alter table item drop \"NAME\"");

    assertFlushed("part of the database's log was lost or skipped");
  }

  @Test
  void theLogConnectionLeavesRatherThanBecomeASynchronousStandby() {
    site.on(SharedServers.SANDBOX.postgres());
    begin();

    site.sql("alter system set synchronous_standby_names = '*'");
    site.sql("select pg_reload_conf()");
    await().until(() -> site.database().column("select 1 from pg_stat_replication").isEmpty());
    site.sql("alter system reset synchronous_standby_names");
    site.sql("select pg_reload_conf()");
    site.sql(UPDATE);
    site.awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("new");
  }

  @Test
  void anUnreadableRecordFlushes() {
    begin();

    try (Producer<byte[], byte[]> producer = site.topics().producer()) {
      Futures.getUnchecked(
          producer.send(new ProducerRecord<>(site.topics().invalidations(), new byte[] {99})));
    }
    site.sql(UPDATE);

    assertFlushed("a record in Kafka cannot be read");
  }

  @Test
  void recordsThatKafkaRemovedBeforeTheyWereAppliedFlush() {
    begin();
    site.stop();
    site.sql(UPDATE);
    try (RunningPipeline alone = RunningPipeline.start(site.file(), RoleName.CDC_CONSUMER)) {
      await().until(alone::isReady);
    }
    try (Admin admin = admin()) {
      for (int partition = 0; partition < site.topics().admin().partitions(); partition++) {
        TopicPartition whole = new TopicPartition(site.topics().invalidations(), partition);
        Futures.getUnchecked(
            admin.deleteRecords(Map.of(whole, RecordsToDelete.beforeOffset(-1))).all());
      }
    }

    site.start();

    assertFlushed("Kafka no longer has the records after the mark");
  }

  @Test
  void partitionsMayBeAddedWhileItRuns() {
    begin();

    try (Admin admin = admin()) {
      Futures.getUnchecked(
          admin
              .createPartitions(Map.of(site.topics().invalidations(), NewPartitions.increaseTo(5)))
              .all());
    }
    site.awaitCaughtUp();
    Reads.assertHit(items, 2);
    site.stop();
    site.sql(UPDATE);
    site.start();

    assertFlushed("the shard is new to Freshet or lost its mark");
  }

  @Test
  void anEvictedMarkFlushes() {
    begin();
    List<Long> before = site.generations("item");

    assertThat(SharedServers.REDIS.get().call("DEL", site.name + "::mark")).isEqualTo("1");
    site.sql(UPDATE);

    assertFlushed("the shard is new to Freshet or lost its mark");
    assertThat(site.generations("item")).isNotEqualTo(before);
  }

  private void begin() {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();

    items = site.cache("item", Integer.class);
    Reads.cached(items, 1);
    Reads.cached(items, 2);
  }

  private void stopAndFreeSlot() {
    site.stop();
    await()
        .until(
            () ->
                site.database()
                    .column(
                        "select 1 from pg_replication_slots where active and database ="
                            + " current_database()")
                    .isEmpty());
  }

  private void assertFlushed(String cause) {
    site.awaitCaughtUp();
    assertThat(Reads.name(items, 1)).isEqualTo("new");
    assertThat(items.read(2).source()).isEqualTo(Source.LOADER);
    assertThat(site.lastFlush()).isEqualTo(cause);
  }

  private static Admin admin() {
    return Admin.create(Map.of("bootstrap.servers", SharedServers.KAFKA.get().address()));
  }
}
