package dev.freshet.cdc.postgres;

import com.google.common.base.Strings;
import dev.freshet.cdc.check.CapturedOriginTracker;
import dev.freshet.cdc.database.CaptureSession;
import dev.freshet.cdc.database.CatalogWatcher;
import dev.freshet.cdc.database.DebeziumLogSource;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.cdc.database.SnapshotSource;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.database.TransactionVisibility;
import dev.freshet.cdc.postgres.catalog.PostgresTableCatalog;
import dev.freshet.cdc.postgres.stream.PgOutputFilter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/**
 * The {@link CaptureSession} for PostgreSQL. It holds one run's JDBC connections, and configures
 * Debezium's log connection.
 */
final class PostgresCaptureSession implements CaptureSession {

  /**
   * The network timeout for beats. Nothing delays a beat's commit, so the timeout can be short, and
   * a beat is the first to detect an unresponsive server.
   */
  private static final int BEAT_TIMEOUT_MILLIS = 5_000;

  private final PostgresConnector connector;
  private final DeploymentSettings deployment;
  private final String name;
  private final SqlConnection sql;
  private final SqlConnection beatConnection;
  private final BeatTransactionLog beatLog;
  private final DeferredPublicationUpdater deferred;

  /** Null until the reading starts. */
  private @Nullable PgOutputFilter filter;

  private PostgresCaptureSession(
      PostgresConnector connector,
      DeploymentSettings deployment,
      SqlConnection sql,
      SqlConnection beatConnection,
      BeatTransactionLog beatLog) {
    this.beatLog = beatLog;
    this.connector = connector;
    this.deployment = deployment;
    this.name = PostgresDatabase.objectName(deployment);
    this.sql = sql;
    this.beatConnection = beatConnection;
    this.deferred = new DeferredPublicationUpdater(connector, name);
  }

  static PostgresCaptureSession open(
      PostgresConnector connector,
      DeploymentSettings deployment,
      boolean elected,
      BeatTransactionLog beatLog)
      throws SQLException {
    beatLog.clear();
    SqlConnection sql = connector.open();
    try {
      ReplicationSlot slot = new ReplicationSlot(sql, PostgresDatabase.objectName(deployment));
      slot.claim(elected);
      // Check this before any table is published. Publishing is a needless risk if no slot can be
      // created.
      slot.requireWalLimit(connector.allowsUnlimitedWal());
      SynchronousStandbyNames.requireSafe(sql.text("select " + SynchronousStandbyNames.SETTING));
      SqlConnection beatSql = connector.open();
      beatSql.connection().setNetworkTimeout(Runnable::run, BEAT_TIMEOUT_MILLIS);
      return new PostgresCaptureSession(connector, deployment, sql, beatSql, beatLog);
    } catch (SQLException e) {
      sql.close();
      throw e;
    }
  }

  @Override
  public String serverIdentity() throws SQLException {
    try (SqlConnection replication = connector.openForReplication()) {
      return PostgresServerIdentity.read(sql, replication);
    }
  }

  @Override
  public CatalogWatcher catalog() throws SQLException {
    return new PostgresCatalogWatcher(
        sql, deployment, connector.creates(), deferred::submit, beatLog);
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
  public SnapshotSource newSnapshotSource() {
    return new SnapshotSource(this::openForSnapshots, PostgresSnapshot::begin);
  }

  @Override
  public LogReader read(
      boolean skipBacklog, Predicate<TableName> isFlooding, LogReader.EventHandler handler)
      throws SQLException {
    try (SqlConnection own = connector.open()) {
      ReplicationSlot slot = new ReplicationSlot(own, name);
      if (connector.creates()) {
        slot.requireWalLimit(connector.allowsUnlimitedWal());
        slot.ensureUsable(skipBacklog);
      } else {
        slot.requireUsable(skipBacklog);
      }
    }
    // There is no table.include.list: the publication alone decides, and it can change during a
    // run.
    Map<String, String> properties = connector.debeziumProperties(sql.text("select session_user"));
    properties.merge(
        "database.options",
        CaptureSessionSettings.logOptions(sql.majorVersion()),
        (given, ours) -> given + " " + ours);
    filter = PgOutputFilter.open(isFlooding);
    if (!filter.addTo(properties)) {
      // The URL names its own socket factory, so Debezium sleeps this long when the log is quiet.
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
    // A confirmation waits for a gap between two reads, so it can time out. That only keeps some
    // WAL for longer.
    properties.put("lsn.flush.timeout.action", "warn");
    properties.put("status.update.interval.ms", "1000");
    // Otherwise a value of a type that Debezium does not recognise would pass for NULL.
    properties.put("include.unknown.datatypes", "true");
    properties.put("sourceinfo.struct.maker", MinimalSourceInfoMaker.class.getName());
    properties.put("converters", "cells");
    properties.put("cells.type", RawColumnConverter.class.getName());
    return DebeziumLogSource.start(properties, new PostgresRecordDecoder(name, filter), handler);
  }

  @Override
  public void commitBeat(String text) throws SQLException {
    // Check the setting with every beat, because it can change at any time. This thread keeps
    // running even while a commit is held at the gate.
    Map.Entry<String, Long> beat =
        beatConnection
            .first(
                "select "
                    + SynchronousStandbyNames.SETTING
                    + ", pg_current_xact_id()::text, pg_logical_emit_message(true, ?::text,"
                    + " ?::text)",
                row -> Map.entry(Strings.nullToEmpty(row.getString(1)), row.getLong(2)),
                name,
                text)
            .orElseThrow();
    beatLog.add(beat.getValue());
    SynchronousStandbyNames.requireSafe(beat.getKey());
  }

  /**
   * A server that is shutting down waits for its whole log to be confirmed, which Freshet never
   * does. It asks again and again, so the driver never returns to Debezium, which cannot stop.
   */
  @Override
  public void dropLogConnection() {
    if (filter != null) {
      filter.disconnect();
    }
  }

  @Override
  public void close() throws SQLException {
    try (sql;
        deferred;
        PgOutputFilter ifAny = filter) {
      beatConnection.close();
    }
  }

  private SqlConnection openForSnapshots() throws SQLException {
    SqlConnection opened = connector.open();
    // Turn off server-side prepared statements, which would not notice a new function that shadows
    // a name.
    opened.connection().unwrap(PGConnection.class).setPrepareThreshold(0);
    return opened;
  }
}
