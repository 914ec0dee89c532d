package dev.freshet.cdc.postgres;

import dev.freshet.cdc.check.CapturedOriginTracker;
import dev.freshet.cdc.database.CaptureSession;
import dev.freshet.cdc.database.CatalogWatcher;
import dev.freshet.cdc.database.DatabaseSnapshot;
import dev.freshet.cdc.database.DebeziumLogSource;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.database.TransactionVisibility;
import dev.freshet.cdc.postgres.catalog.PostgresTableCatalog;
import dev.freshet.core.settings.DeploymentSettings;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** One run's plain connections, and the settings of its log connection. */
final class PostgresCaptureSession implements CaptureSession {
  /**
   * A crash can undo a commit with {@code synchronous_commit = off} that was already cached, and
   * leaves no gap in the log. It does reset the statistics, which a clean restart keeps.
   */
  private static final String SERVER =
      """
      select concat_ws(' ', system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8),
          (select extract(epoch from stats_reset) from pg_stat_bgwriter))
      from pg_control_system()\
      """;

  /** Nothing holds a beat up, so it is the first to tell that the server has fallen silent. */
  private static final int BEAT_TIMEOUT_MILLIS = 5_000;

  private final PostgresConnector connector;
  private final DeploymentSettings deployment;
  private final String name;
  private final SqlConnection sql;
  private final SqlConnection beats;
  private final DeferredPublicationUpdater deferred;

  /** Null until a {@code via} query needs it. The server ends it if a snapshot is kept too long. */
  private volatile @Nullable SqlConnection reader;

  private PostgresCaptureSession(
      PostgresConnector connector,
      DeploymentSettings deployment,
      SqlConnection sql,
      SqlConnection beats) {
    this.connector = connector;
    this.deployment = deployment;
    this.name = PostgresDatabase.objectName(deployment);
    this.sql = sql;
    this.beats = beats;
    this.deferred = new DeferredPublicationUpdater(connector, name);
  }

  static PostgresCaptureSession open(
      PostgresConnector connector, DeploymentSettings deployment, boolean elected)
      throws SQLException {
    SqlConnection sql = connector.open();
    try {
      ReplicationSlot slot = new ReplicationSlot(sql, PostgresDatabase.objectName(deployment));
      slot.claim(elected);
      // This comes before any table is published, which would be a risk for nothing.
      slot.requireWalLimit(connector.allowsUnlimitedWal());
      SynchronousStandbyNames.requireSafe(sql.text("select " + SynchronousStandbyNames.SETTING));
      SqlConnection beats = connector.open();
      beats.connection().setNetworkTimeout(Runnable::run, BEAT_TIMEOUT_MILLIS);
      return new PostgresCaptureSession(connector, deployment, sql, beats);
    } catch (SQLException e) {
      sql.close();
      throw e;
    }
  }

  @Override
  public String server() throws SQLException {
    return sql.text(SERVER);
  }

  @Override
  public CatalogWatcher catalog() {
    return new PostgresCatalogWatcher(sql, deployment, connector.creates(), deferred::submit);
  }

  @Override
  public OriginSource origins() {
    return new CapturedOriginTracker(sql, deployment, () -> new PostgresTableCatalog(sql));
  }

  @Override
  public TransactionVisibility transactions() {
    return new PostgresTransactionVisibility(sql);
  }

  @Override
  public DatabaseSnapshot snapshot() throws SQLException {
    SqlConnection open = reader;
    if (open == null || open.connection().isClosed()) {
      open = connector.open();
      reader = open;
      // A statement that stays prepared would not notice a new function that takes a name over.
      open.connection().unwrap(PGConnection.class).setPrepareThreshold(0);
    }
    return PostgresSnapshot.begin(open);
  }

  @Override
  public LogReader read(boolean skipBacklog, LogReader.EventHandler handler) throws SQLException {
    try (SqlConnection own = connector.open()) {
      ReplicationSlot slot = new ReplicationSlot(own, name);
      if (connector.creates()) {
        slot.requireWalLimit(connector.allowsUnlimitedWal());
        slot.provide(skipBacklog);
      } else {
        slot.require(skipBacklog);
      }
    }
    // There is no table.include.list: the publication alone decides, and it changes while we run.
    Map<String, String> properties = connector.debeziumProperties(sql.text("select session_user"));
    properties.merge(
        "database.options",
        CaptureSessionSettings.logOptions(sql.majorVersion()),
        (given, ours) -> given + " " + ours);
    if (properties.putIfAbsent("database.socketFactory", LongPollSocketFactory.class.getName())
        != null) {
      // With the URL's own sockets, this is how long Debezium sleeps when the log is quiet.
      properties.put("poll.interval.ms", "10");
    }
    properties.put("name", name);
    properties.put("topic.prefix", name);
    properties.put(
        "connector.class", io.debezium.connector.postgresql.PostgresConnector.class.getName());
    properties.put("plugin.name", "pgoutput");
    properties.put("slot.name", name);
    properties.put("slot.max.retries", "0");
    properties.put("publication.name", name);
    properties.put("publication.autocreate.mode", "disabled");
    properties.put("lsn.flush.mode", "connector");
    // A confirmation waits for a gap between two reads, and a late one only keeps some WAL.
    properties.put("lsn.flush.timeout.action", "warn");
    properties.put("status.update.interval.ms", "1000");
    // Otherwise a value of a type that Debezium does not recognise would pass for NULL.
    properties.put("include.unknown.datatypes", "true");
    properties.put("sourceinfo.struct.maker", MinimalSourceInfoMaker.class.getName());
    properties.put("converters", "cells");
    properties.put("cells.type", RawColumnConverter.class.getName());
    return DebeziumLogSource.start(properties, new PostgresRecordDecoder(name), handler);
  }

  @Override
  public void commitBeat(String text) throws SQLException {
    // The setting can change at any time, and this is the thread that a held commit does not hold.
    SynchronousStandbyNames.requireSafe(
        beats.text(
            "select "
                + SynchronousStandbyNames.SETTING
                + ", pg_logical_emit_message(true, ?::text, ?::text)",
            name,
            text));
  }

  @Override
  public void close() throws SQLException {
    try (sql;
        deferred;
        SqlConnection ifAny = reader) {
      beats.close();
    }
  }
}
