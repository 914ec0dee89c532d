package dev.freshet.cdc.postgres;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Splitter;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.database.TransactionVisibility;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.LongPredicate;

/** Tells the gate which transactions are visible, using PostgreSQL's snapshots (rule 2). */
record PostgresTransactionVisibility(SqlConnection sql) implements TransactionVisibility {
  @Override
  public LongPredicate visible() throws SQLException {
    return parse(sql.text("select pg_current_snapshot()"));
  }

  /**
   * Takes a new transaction id, and returns a barrier that passes once every transaction up to that
   * id has ended. Every transaction that has already written has an older id.
   */
  @Override
  public VisibilityBarrier barrierForRunning() throws SQLException {
    String newest = sql.text("select pg_current_xact_id()");
    return () -> sql.test("select pg_snapshot_xmin(pg_current_snapshot()) > ?::text::xid8", newest);
  }

  /** Does what {@code pg_visible_in_snapshot} does, for the 32-bit ids that the log carries. */
  static LongPredicate parse(String snapshot) {
    List<String> fields = Splitter.on(':').splitToList(snapshot);
    long firstUnfinished = Long.parseLong(fields.get(1));
    Set<Long> running =
        Splitter.on(',')
            .omitEmptyStrings()
            .splitToStream(fields.get(2))
            .map(Long::valueOf)
            .collect(toSet());
    return logged -> {
      // Widen the id to 64 bits. Ids in use are less than 2^31 apart, so the right id is the
      // nearest one with these low bits.
      long id = firstUnfinished + (int) (logged - firstUnfinished);
      return id < firstUnfinished && !running.contains(id);
    };
  }
}
