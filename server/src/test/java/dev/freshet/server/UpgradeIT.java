package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.core.TextDigest;
import dev.freshet.core.entry.StoredEntryAndLease;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.server.wiring.ServerSettings;
import dev.freshet.topics.CdcCheckpoint;
import dev.freshet.topics.InvalidationRecord;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Today's server and client take over what the first release stored. A sample cannot hold the
 * database itself, so the values that name one run of one server are worked out again for the
 * test's server, by that release's own queries. All else is restored byte for byte.
 */
@ParameterizedClass
@EnumSource(DatabaseEngine.class)
class UpgradeIT {
  private final DatabaseEngine engine;
  private final ReleasedSample sample;
  @RegisterExtension final DeploymentFixture deployment;

  UpgradeIT(DatabaseEngine engine) throws IOException {
    this.engine = engine;
    this.sample = ReleasedSample.of(engine);
    this.deployment = new DeploymentFixture("released_" + engine.name().toLowerCase(Locale.ROOT));
  }

  @Test
  void everyStoredEntryAndRecordOpens() {
    assertThat(sample.redisStrings().values())
        .hasSize(4)
        .allSatisfy(stored -> assertThat(StoredEntryAndLease.of(stored).entry()).isNotNull())
        .anySatisfy(
            stored -> assertThat(StoredEntryAndLease.of(stored).entry().isAbsent()).isTrue());
    assertThat(sample.valuesIn("invalidations"))
        .isNotEmpty()
        .allSatisfy(
            value ->
                assertThat(InvalidationRecord.decode(value).orElseThrow().encode())
                    .isEqualTo(value));
    assertThat(checkpoint().encode()).isEqualTo(sample.valuesIn("checkpoints").get(0));
  }

  @Test
  void theUpgradeFlushesNothing_missesNothing_andRemovesTheSchemaHistory() throws Exception {
    // The sample's beats are older than any limit on the lag.
    deployment
        .on(engine)
        .create(sample.schema(), sample.caches())
        .declare(sample.caches(), "max-lag: none");
    CdcCheckpoint checkpoint =
        engine == DatabaseEngine.POSTGRESQL ? restorePostgres() : restoreBeatTable();
    sample.restoreKafka(deployment.topics(), checkpoint);
    sample.restoreRedis(
        deployment.closeAfterTest(
            new ShardRouter(ServerSettings.open(deployment.settingsFile()).deployment())));
    List<Long> generations = deployment.generations("song");
    long flushes = deployment.flushes();
    assertThat(generations).doesNotContain(Mark.NO_GENERATION);
    assertThat(KafkaRecords.asText(deployment).contains("CREATE TABLE"))
        .isEqualTo(engine != DatabaseEngine.POSTGRESQL);
    deployment.sql("update song set name = 'during the upgrade' where id = 2");

    deployment.start().awaitCaughtUp();

    FreshCache<Integer, JsonNode> songs = deployment.cache("song", Integer.class);
    @SuppressWarnings("rawtypes")
    FreshCache<List, JsonNode> albums = deployment.cache("album", List.class);
    assertThat(deployment.flushes()).as("%s", deployment.lastFlush()).isEqualTo(flushes);
    assertThat(deployment.generations("song")).isEqualTo(generations);
    Reads.assertHit(songs, 1);
    Reads.assertHit(songs, 3);
    Reads.assertHit(albums, List.of(1, "!"));
    assertThat(Stream.of(1, 2, 3).map(id -> Reads.name(songs, id)))
        .containsExactly("uno", "during the upgrade", "long".repeat(500));
    assertThat(Reads.names(albums, List.of(1, "!"))).containsExactly("first!");
    await()
        .untilAsserted(
            () ->
                assertThat(KafkaRecords.asText(deployment))
                    .doesNotContain("CREATE TABLE", "hunter2"));
  }

  private CdcCheckpoint checkpoint() {
    return CdcCheckpoint.decode(sample.valuesIn("checkpoints").get(0)).orElseThrow();
  }

  /** The digests of MySQL's tables are those of the sample. */
  private CdcCheckpoint restoreBeatTable() throws SQLException {
    CdcCheckpoint stored = checkpoint();
    String server =
        TextDigest.of(
            value(
                "select concat_ws(' ', @@hostname, @@port, @@server_id, unix_timestamp() - (select cast(variable_value as signed) from %s.global_status where variable_name = 'Uptime'))"
                    .formatted(
                        engine == DatabaseEngine.MYSQL
                            ? "performance_schema"
                            : "information_schema")));
    String table = deployment.name + "_freshet";
    deployment.sql(
        "create table %s (id tinyint primary key, n bigint not null, text text not null) character set utf8mb4; insert into %1$s values (1, 0, ''), (2, 0, '')"
            .formatted(table));
    try (Connection connection = deployment.database().connect();
        Statement statement = connection.createStatement();
        PreparedStatement write =
            connection.prepareStatement("update " + table + " set text = ? where id = ?")) {
      ResultSet end =
          statement.executeQuery(
              engine == DatabaseEngine.MYSQL ? "show binary log status" : "show master status");
      end.next();
      String place =
          sample
              .beatTable()
              .get(1)
              .replace(stored.server(), server)
              .replaceFirst("(?<=\"file\":\")[^\"]+", end.getString("File"))
              .replaceFirst("(?<=\"pos\":)\\d+", end.getString("Position"))
              .replaceFirst("(?<=\"ts_sec\":)\\d+", value("select unix_timestamp()"));
      int id = 1;
      for (String text : List.of(stored.beat(), place)) {
        write.setString(1, text);
        write.setInt(2, id++);
        write.execute();
      }
    }
    return new CdcCheckpoint(stored.beat(), server, stored.positions(), stored.catalogs());
  }

  /** The digests of PostgreSQL's tables are made of the catalog's own row versions. */
  private CdcCheckpoint restorePostgres() throws IOException, SQLException {
    CdcCheckpoint stored = checkpoint();
    String name = deployment.name + "_freshet";
    deployment.sql("create publication " + name + " for table only album, only song");
    deployment.sql("select pg_create_logical_replication_slot('" + name + "', 'pgoutput')");
    deployment.sql(
        "select pg_logical_emit_message(true, '%s', '%s')".formatted(name, stored.beat()));
    Map<Fingerprint, String> catalogs = new HashMap<>();
    try (Connection connection = deployment.database().connect();
        PreparedStatement states =
            connection.prepareStatement(ReleasedSample.text("postgresql-states.sql"))) {
      // Each of the sample's caches is named like its one table.
      for (Fingerprint cache : stored.catalogs().keySet()) {
        states.setObject(1, new String[] {"public"});
        states.setObject(2, new String[] {cache.cache()});
        states.setString(3, name);
        ResultSet state = states.executeQuery();
        state.next();
        catalogs.put(
            cache,
            TextDigest.of(state.getString("capture"))
                + " "
                + TextDigest.of(state.getString("definition")));
      }
    }
    String server =
        value(
            "select concat_ws(' ', system_identifier, left(pg_walfile_name(pg_current_wal_lsn()),"
                + " 8), (select extract(epoch from stats_reset) from pg_stat_bgwriter)) from"
                + " pg_control_system()");
    return new CdcCheckpoint(stored.beat(), server, stored.positions(), catalogs);
  }

  private String value(String query) {
    return deployment.database().column(query).get(0);
  }
}
