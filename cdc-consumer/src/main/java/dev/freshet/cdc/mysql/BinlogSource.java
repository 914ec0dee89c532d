package dev.freshet.cdc.mysql;

import com.google.common.collect.ImmutableSet;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.cdc.database.LogRecordQueue;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.mysql.binlog.BinlogConnection;
import dev.freshet.cdc.mysql.binlog.BinlogEventParser;
import dev.freshet.cdc.mysql.binlog.BinlogPosition;
import dev.freshet.cdc.mysql.binlog.BinlogRecord;
import dev.freshet.core.settings.TableName;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Reads the binlog on the log reader thread, and queues the records that concern the captured
 * tables and the beat table for the {@link BinlogDecoder}.
 */
final class BinlogSource implements LogReader.LogSource, BinlogEventParser.BinlogListener {
  private static final String UTF8_COLLATIONS =
      "select id from information_schema.collations where character_set_name like 'utf8%' and id"
          + " is not null";

  private final LogRecordQueue<BinlogRecord> queue = new LogRecordQueue<>(BinlogRecord::size);
  private final BinlogConnection connection;
  private final MySqlCatalogWatcher catalog;
  private final TableName beatTable;
  private final BinlogEventParser parser;
  private volatile boolean isWaitingForRoom;
  private long eventsAtLastCall;

  BinlogSource(
      BinlogConnection connection,
      BinlogPosition start,
      SqlConnection sql,
      MySqlCatalogWatcher catalog,
      TableName beatTable)
      throws SQLException {
    this.connection = connection;
    this.catalog = catalog;
    this.beatTable = beatTable;
    this.parser =
        new BinlogEventParser(
            start, ImmutableSet.copyOf(sql.list(UTF8_COLLATIONS, row -> row.getInt(1))), this);
  }

  LogRecordQueue<BinlogRecord> queue() {
    return queue;
  }

  /**
   * Queues a beat without writing it to the database, and returns whether that was possible. The
   * writer thread of {@link BinlogVisibilityBarrier} calls this.
   *
   * <p>The end of the binlog is read after the beat's time was taken, so every earlier commit lies
   * before that end. If the parser has already read that far, the queued beat follows all of those
   * commits, just as a written beat would.
   */
  boolean queueUnwrittenBeat(String beat, BeatTable table) throws SQLException {
    BinlogPosition readBefore = parser.position();
    Optional<BinlogPosition> end = table.endOfPrimary();
    if (end.isEmpty()) {
      return false;
    } else if (!end.get().hasReached(readBefore)) {
      // After a reset, the server keeps the log connection open but sends nothing more on it.
      throw new SQLException("the binlog has been reset");
    }
    return parser.position().hasReached(end.get())
        && queue.offer(new BinlogRecord.UnwrittenBeat(beat, end.get()));
  }

  /**
   * Whether an event has arrived since the last call, or the reader is waiting for room in the
   * queue. Only the thread that commits beats calls this.
   */
  boolean wasActiveSinceLastCall() {
    long before = eventsAtLastCall;
    eventsAtLastCall = parser.eventsRead();
    return isWaitingForRoom || eventsAtLastCall != before;
  }

  @Override
  public void read() throws IOException {
    connection.read(parser);
  }

  @Override
  public void close() throws IOException {
    connection.close();
  }

  @Override
  public Optional<TableName> captured(TableName logged) {
    return Optional.of(catalog.names().resolve(logged))
        .filter(table -> table.equals(beatTable) || catalog.captured().contains(table));
  }

  @Override
  public void accept(BinlogRecord record) throws InterruptedException {
    if (!queue.offer(record)) {
      isWaitingForRoom = true;
      queue.put(record);
      isWaitingForRoom = false;
    }
  }
}
