package dev.freshet.cdc.mysql.binlog;

import dev.freshet.core.settings.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something in the binlog that may concern a cache. */
public sealed interface BinlogRecord {
  /** Estimates the record's size in memory, in bytes. */
  default long size() {
    return 100;
  }

  /**
   * A changed row of a captured table, with a value for each column in the table's order.
   *
   * @param before null for an insert
   * @param after null for a delete
   */
  record RowChange(
      TableName table,
      @Nullable List<BinlogColumnValue> before,
      @Nullable List<BinlogColumnValue> after,
      Transaction transaction)
      implements BinlogRecord {
    @Override
    public long size() {
      return sizeOf(before) + sizeOf(after);
    }

    private static long sizeOf(@Nullable List<BinlogColumnValue> image) {
      long size = 50;
      for (int i = 0; image != null && i < image.size(); i++) {
        size += 50 + image.get(i).length();
      }
      return size;
    }
  }

  /** A statement that was logged as text, and that may change rows or definitions. */
  record StatementRecord(LoggedStatement statement) implements BinlogRecord {
    @Override
    public long size() {
      return 100 + 2L * statement.length();
    }
  }

  /**
   * An event that does not say which rows changed.
   *
   * @param table null if the event may concern any table
   * @param cause the text that follows a table's name in the flush's cause
   */
  record UnreadableRecord(@Nullable TableName table, String cause) implements BinlogRecord {}

  /** The start of an XA transaction, whose rows are logged before it commits. */
  record XaStart() implements BinlogRecord {}

  /** A beat that was not written, because the binlog had already been read to its end. */
  record UnwrittenBeat(String text, BinlogPosition end) implements BinlogRecord {}

  /**
   * The transaction that an event belongs to.
   *
   * @param epochSecond the time of the transaction's first event, by the server's clock
   */
  record Transaction(BinlogPosition start, long epochSecond) {}
}
