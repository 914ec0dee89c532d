package dev.freshet.cdc.mysql;

import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.check.CapturedOrigins;
import dev.freshet.cdc.database.Capture;
import dev.freshet.cdc.database.Catalog;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.cdc.database.Snapshot;
import dev.freshet.cdc.database.Sql;
import dev.freshet.cdc.database.Transactions;
import dev.freshet.core.Digest;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.TableName;
import dev.freshet.topics.Topics;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run's plain connections, and the settings of its log connection. */
final class MySqlCapture implements Capture {
  private static final Logger log = LoggerFactory.getLogger(MySqlCapture.class);

  /** The library behind Debezium logs through the JDK, which forgets a logger that nobody holds. */
  private static final java.util.logging.Logger BINLOG_CLIENT =
      java.util.logging.Logger.getLogger("com.github.shyiko");

  /** A server that ends the log connection cleanly leaves Debezium silent, and not failed. */
  private static final int MOST_UNSEEN_BEATS = 100;

  /** Before its first record, Debezium may have many tables' definitions to read. */
  private static final int MOST_BEATS_TO_START = 6_000;

  private final MySqlConnector connector;
  private final Supplier<Topics> topics;
  private final Sql sql;
  private final BeatTable beats;
  private final Fence fence;
  private final MySqlCatalog catalog;
  private final String server;
  private final Origins origins;

  /** The count of beats at which the log has been silent for too long. */
  private volatile long silentAt = MOST_BEATS_TO_START;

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
    this.catalog = new MySqlCatalog(sql, deployment, fence::visibleUpTo);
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
    Topics kafka = topics.get();
    boolean hasHistory = kafka.admin().provideSchemaHistory();
    Optional<Place> place =
        beats.place().filter(kept -> hasHistory && !skipBacklog && kept.server().equals(server));
    Map<String, String> properties = properties(kafka);
    if (place.isPresent() && place.get().bytesAhead(sql).isPresent()) {
      properties.put(GivenOffset.PROPERTY, place.get().offset());
    } else {
      log.info("Reading the binlog from its end, since there is no place to resume from");
      beats.keep(Optional.empty());
      kafka.admin().clearSchemaHistory();
    }
    BINLOG_CLIENT.setLevel(java.util.logging.Level.OFF);
    fence.start();
    BinlogRecords records = new BinlogRecords(catalog, beats.name(), fence, server);
    return LogReader.polled(
        properties,
        records,
        events -> {
          silentAt = Long.MAX_VALUE;
          handler.handle(events);
          silentAt = fence.beatsCommitted() + MOST_UNSEEN_BEATS;
        });
  }

  @Override
  public void commitBeat(String text) throws SQLException {
    if (fence.beatsCommitted() > silentAt) {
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

  private Map<String, String> properties(Topics kafka) {
    Map<String, String> properties = connector.debeziumProperties();
    properties.put("name", beats.name().table());
    properties.put("topic.prefix", beats.name().table());
    properties.put("connector.class", connector.flavor().connectorClass());
    properties.put("offset.storage", GivenOffset.class.getName());
    // Two readers with one id would end each other's connections.
    properties.put(
        "database.server.id", "" + new SecureRandom().nextInt(1 << 24, Integer.MAX_VALUE));
    properties.put("connect.keep.alive", "false");
    properties.put("heartbeat.interval.ms", "1000");
    properties.put("snapshot.mode", "no_data");
    properties.put("snapshot.locking.mode", "none");
    properties.put(
        "table.include.list",
        Stream.concat(Stream.of(beats.name()), catalog.capture().stream())
            .map(MySqlCapture::pattern)
            .collect(joining(",")));
    properties.put("include.schema.changes", "true");
    properties.put("converters", "cells");
    properties.put("cells.type", RawCells.class.getName());
    String history = "schema.history.internal.";
    properties.put(history + "kafka.topic", kafka.schemaHistory());
    properties.put(history + "ddl.filter", Ddl.IRRELEVANT);
    // Such a statement still flushes, and rows are read by the catalog's columns and not
    // Debezium's.
    properties.put(history + "skip.unparseable.ddl", "true");
    properties.put(history + "store.only.captured.databases.ddl", "false");
    kafka.ofSchemaHistory().forEach((name, value) -> properties.put(history + name, value));
    return properties;
  }

  /** Debezium splits the list at every comma, even within a quotation. */
  private static String pattern(TableName table) {
    return (table.schema() + "." + table.table())
        .chars()
        .mapToObj("\\u%04x"::formatted)
        .collect(joining());
  }
}
