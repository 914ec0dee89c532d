package dev.freshet.cdc.mysql;

import dev.freshet.cdc.check.CapturedOrigins;
import dev.freshet.cdc.database.Capture;
import dev.freshet.cdc.database.Catalog;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.cdc.database.Snapshot;
import dev.freshet.cdc.database.Sql;
import dev.freshet.cdc.database.Transactions;
import dev.freshet.cdc.mysql.binlog.BinlogPosition;
import dev.freshet.core.Digest;
import dev.freshet.core.Failures;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Topics;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run's plain connections, and where its log connection starts. */
final class MySqlCapture implements Capture {
  private static final Logger log = LoggerFactory.getLogger(MySqlCapture.class);

  /** A connection that is cut somewhere on its way stays silent, and does not fail. */
  private static final int MOST_UNSEEN_BEATS = 100;

  private final MySqlConnector connector;
  private final Supplier<Topics> topics;
  private final Sql sql;
  private final BeatTable beats;
  private final Fence fence;
  private final MySqlCatalog catalog;
  private final String server;
  private final Origins origins;

  /** The count of beats at which the log has been silent for too long. */
  private long silentAt = MOST_UNSEEN_BEATS;

  /** Null until the reading starts. */
  private @Nullable BinlogSource source;

  /** Null until a {@code via} query needs it. */
  private volatile @Nullable Sql reader;

  private MySqlCapture(
      MySqlConnector connector,
      Deployment deployment,
      Supplier<Topics> topics,
      Sql sql,
      Sql writer,
      boolean elected)
      throws SQLException {
    this.connector = connector;
    this.topics = topics;
    this.sql = sql;
    this.origins = new CapturedOrigins(sql, deployment, () -> new MySqlTables(sql, Names.of(sql)));
    this.beats = BeatTable.of(writer, deployment);
    beats.claim(connector.creates(), elected);
    this.fence = new Fence(beats, new PreparedTransactions(writer, connector.flavor()));
    this.catalog = new MySqlCatalog(sql, connector, deployment, fence::visibleUpTo);
    // After a crash the binlog and the tables may differ, and a restart does not tell of its cause.
    this.server =
        Digest.of(
            sql.text(
                "select concat_ws(' ', @@hostname, @@port, @@server_id, unix_timestamp() - "
                    + connector.flavor().status("Uptime")
                    + ")"));
  }

  static MySqlCapture open(
      MySqlConnector connector, Deployment deployment, Supplier<Topics> topics, boolean elected)
      throws SQLException {
    Sql sql = connector.open();
    Sql writer = null;
    try {
      writer = connector.open();
      return new MySqlCapture(connector, deployment, topics, sql, writer, elected);
    } catch (SQLException e) {
      try (sql;
          Sql ifAny = writer) {
        throw e;
      }
    }
  }

  @Override
  public String server() {
    return server;
  }

  @Override
  public Catalog catalog() {
    return catalog;
  }

  @Override
  public Origins origins() {
    return origins;
  }

  @Override
  public Transactions transactions() {
    return fence;
  }

  @Override
  public Snapshot snapshot() throws SQLException {
    Sql open = reader;
    if (open == null || !open.connection().isValid(0)) {
      open = connector.open();
      reader = open;
      // A slow query holds every cache's mark back, and a forgotten snapshot holds the purge back.
      open.execute("set lock_wait_timeout = 1, wait_timeout = 60");
      open.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    }
    return MySqlSnapshot.begin(open, fence.visibleUpTo());
  }

  @Override
  public LogReader read(boolean skipBacklog, LogReader.Handler handler) throws SQLException {
    removeSchemaHistory();
    BinlogSource source =
        new BinlogSource(
            connector.binlogConnection(), startOfReading(skipBacklog), sql, catalog, beats.name());
    this.source = source;
    fence.start(source);
    return LogReader.start(
        source, source.inbox(), new BinlogDecoder(catalog, beats.name(), fence, server), handler);
  }

  @Override
  public void commitBeat(String text) throws SQLException {
    if (source != null && source.hasShownLife()) {
      silentAt = fence.beatsSent() + MOST_UNSEEN_BEATS;
    } else if (fence.beatsSent() > silentAt) {
      throw new SQLException("the log connection has fallen silent");
    }
    fence.beat(text);
  }

  @Override
  public boolean isBeatHeld() {
    return fence.isBeatHeld();
  }

  @Override
  public void close() throws SQLException {
    try (sql;
        Sql ifAny = reader) {
      fence.close();
    }
  }

  private BinlogPosition startOfReading(boolean skipBacklog) throws SQLException {
    Optional<Place> place =
        beats.place().filter(kept -> !skipBacklog && kept.server().equals(server));
    if (place.isPresent() && place.get().bytesAhead(sql).isPresent()) {
      catalog.unloggedWrites().resumeFrom(place.get().epochSecond());
      return place.get().position();
    }
    log.info("Reading the binlog from its end, since there is no place to resume from");
    Place end =
        new Place(
            server, BinlogStatus.end(sql), Long.parseLong(sql.text("select unix_timestamp()")));
    beats.keep(end);
    return end.position();
  }

  /** The first release kept DDL there, with any password that a statement held. */
  private void removeSchemaHistory() {
    Topics kafka = topics.get();
    try {
      if (kafka.admin().deleteSchemaHistory()) {
        log.info("Deleted the topic {}, which is no longer used", kafka.schemaHistory());
      }
    } catch (KafkaException e) {
      log.error(
          "The topic {} is no longer used, and may hold passwords. Have it deleted, since Freshet"
              + " cannot: {}",
          kafka.schemaHistory(),
          Failures.describe(e));
    }
  }
}
