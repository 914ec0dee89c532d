package dev.freshet.cdc.postgres.stream;

import static java.util.concurrent.CompletableFuture.runAsync;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.PostgresServer;
import dev.freshet.sandbox.Sandbox;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/** PostgreSQL does not shut down while a reader that has not confirmed its log is connected. */
class ServerShutdownIT {
  private static final Executor OWN_THREAD = work -> new Thread(work).start();

  @ParameterizedTest
  @ValueSource(strings = {"disable", "require"})
  void disconnectingReleasesTheServerAndTheReader(String sslMode) throws Exception {
    try (Sandbox sandbox = new Sandbox();
        PgOutputFilter filter = PgOutputFilter.open(table -> false)) {
      PostgresServer server = sandbox.postgres();
      server.offerTls(sandbox.certificates());
      Database database = server.createDatabase("stopped");
      String start =
          database
              .column("select lsn from pg_create_logical_replication_slot('stopped', 'pgoutput')")
              .get(0);
      database.execute("create table unconfirmed (id int)");
      try (Connection connection = connectThrough(filter, database, sslMode)) {
        PGReplicationStream log = startReading(connection);
        // Until a reader has confirmed something, the server waits only for it to receive the log.
        log.setFlushedLSN(LogSequenceNumber.valueOf(start));
        log.forceUpdateStatus();
        FutureTask<?> reading =
            new FutureTask<>(
                () -> {
                  while (log.read() != null) {
                    // Before version 15, the server also sends empty transactions.
                  }
                  return null;
                });
        OWN_THREAD.execute(reading);
        CompletableFuture<Void> stopped = runAsync(server::stop, OWN_THREAD);
        await()
            .untilAsserted(
                () -> assertThatThrownBy(database::connect).hasMessageContaining("shutting down"));
        assertThat(stopped).isNotDone();

        filter.disconnect();

        stopped.get(1, MINUTES);
        assertThatThrownBy(() -> reading.get(1, MINUTES)).hasCauseInstanceOf(SQLException.class);
      }
    }
  }

  private static Connection connectThrough(PgOutputFilter filter, Database database, String sslMode)
      throws SQLException {
    Map<String, String> debezium = new HashMap<>(Map.of("database.sslmode", sslMode));
    assertThat(filter.addTo(debezium)).isTrue();
    Properties driver = new Properties();
    debezium.forEach((name, value) -> driver.setProperty(name.replace("database.", ""), value));
    driver.setProperty("user", database.user());
    String replication = "replication=database&preferQueryMode=simple&assumeMinServerVersion=14";
    return DriverManager.getConnection(database.withDriverOptions(replication).url(), driver);
  }

  private static PGReplicationStream startReading(Connection connection) throws SQLException {
    return connection
        .unwrap(PGConnection.class)
        .getReplicationAPI()
        .replicationStream()
        .logical()
        .withSlotName("stopped")
        .withSlotOption("proto_version", 1)
        .withSlotOption("publication_names", "none")
        .withAutomaticFlush(false)
        .start();
  }
}
