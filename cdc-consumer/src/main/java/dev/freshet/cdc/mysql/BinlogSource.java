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

/** Puts the binlog's records about the captured tables and the beat table into an inbox. */
final class BinlogSource implements LogReader.LogSource, BinlogEventParser.BinlogListener {
  private static final String UTF8_COLLATIONS =
      "select id from information_schema.collations where character_set_name like 'utf8%' and id"
          + " is not null";

  private final LogRecordQueue<BinlogRecord> inbox = new LogRecordQueue<>(BinlogRecord::size);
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

  LogRecordQueue<BinlogRecord> inbox() {
    return inbox;
  }

  /**
   * Passes a beat on without writing it, and returns whether that could be done. Every commit
   * before the beat's time lies before the end that the binlog had afterwards. So if that much has
   * been read, the beat stands where a written one would. The fence's thread calls this.
   */
  boolean passUnwritten(String beat, BeatTable table) throws SQLException {
    BinlogPosition readBefore = parser.position();
    Optional<BinlogPosition> end = table.endOfPrimary();
    if (end.isEmpty()) {
      return false;
    } else if (!end.get().hasReached(readBefore)) {
      // The server does not end the log connection for that, and sends nothing more on it.
      throw new SQLException("the binlog has been reset");
    }
    return parser.position().hasReached(end.get())
        && inbox.offer(new BinlogRecord.UnwrittenBeat(beat, end.get()));
  }

  /**
   * Whether an event has arrived since the last call, or the reading waits for the handler. One
   * thread calls this.
   */
  boolean hasShownLife() {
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
    if (!inbox.offer(record)) {
      isWaitingForRoom = true;
      inbox.put(record);
      isWaitingForRoom = false;
    }
  }
}
