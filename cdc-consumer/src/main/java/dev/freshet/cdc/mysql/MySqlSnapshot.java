package dev.freshet.cdc.mysql;

import dev.freshet.cdc.database.LogEvent.Cell;
import dev.freshet.cdc.database.Plan;
import dev.freshet.cdc.database.Snapshot;
import dev.freshet.cdc.database.Sql;
import java.sql.SQLException;
import java.util.List;

/**
 * A read-only transaction at REPEATABLE READ. The server does not say which commits it sees.
 *
 * @param seenUpTo the last event that was visible before it began
 */
record MySqlSnapshot(Sql sql, long seenUpTo) implements Snapshot {

  static MySqlSnapshot begin(Sql sql, long seenUpTo) throws SQLException {
    sql.execute("start transaction with consistent snapshot, read only");
    sql.noteUnlocked();
    return new MySqlSnapshot(sql, seenUpTo);
  }

  @Override
  public Sight sees(long transaction) {
    return transaction <= seenUpTo ? Sight.SURELY : Sight.PERHAPS;
  }

  @Override
  public List<List<Cell>> keys(Plan.Via via, List<List<Cell>> rows) throws SQLException {
    return sql.unlockingAfter(() -> via.statement().keys(sql, rows));
  }

  @Override
  public void close() {
    sql.rollBack();
  }
}
