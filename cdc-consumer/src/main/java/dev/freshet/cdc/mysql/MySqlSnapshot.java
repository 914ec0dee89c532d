package dev.freshet.cdc.mysql;

import dev.freshet.cdc.database.DatabaseSnapshot;
import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.cdc.database.LogEvent.Cell;
import dev.freshet.cdc.database.SqlConnection;
import java.sql.SQLException;
import java.util.List;

/**
 * A read-only transaction at REPEATABLE READ. The server does not say which commits a snapshot
 * sees, so the answer is certain only for events that were visible before the snapshot began.
 *
 * @param seenUpTo the number of the last event that was visible before the snapshot began
 */
record MySqlSnapshot(SqlConnection sql, long seenUpTo) implements DatabaseSnapshot {

  static MySqlSnapshot begin(SqlConnection sql, long seenUpTo) throws SQLException {
    sql.execute("start transaction with consistent snapshot, read only");
    sql.setUnlockedSavepoint();
    return new MySqlSnapshot(sql, seenUpTo);
  }

  @Override
  public CommitVisibility sees(long transaction) {
    return transaction <= seenUpTo ? CommitVisibility.SURELY : CommitVisibility.PERHAPS;
  }

  @Override
  public List<List<Cell>> keys(InvalidationPlan.ViaRoute via, List<List<Cell>> rows)
      throws SQLException {
    return sql.readAndReleaseLocks(() -> via.statement().keys(sql, rows));
  }

  @Override
  public void close() {
    sql.rollBack();
  }
}
