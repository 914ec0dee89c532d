package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.LogEvent.Cell;
import dev.freshet.cdc.database.Plan;
import dev.freshet.cdc.database.Snapshot;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.sql.PostgresSessions;
import java.sql.SQLException;
import java.util.List;
import java.util.function.LongPredicate;

/** A read-only transaction at REPEATABLE READ. */
record PostgresSnapshot(Sql sql, LongPredicate visible) implements Snapshot {
  /**
   * A slow query holds every cache's mark back, and a forgotten snapshot holds vacuum back. A row
   * that a policy hid would be a key that is missed, so there the query fails instead.
   */
  private static final String BEGIN =
      """
      begin isolation level repeatable read read only;
      set local statement_timeout = '2s';
      set local idle_in_transaction_session_timeout = '1min';
      set local plan_cache_mode = force_custom_plan;
      set local row_security = off;
      """;

  static PostgresSnapshot begin(Sql sql) throws SQLException {
    // Under other settings than a load's, such as another time zone, a query could find other keys.
    sql.execute(BEGIN + PostgresSessions.FIX_SETTINGS);
    LongPredicate visible = new Snapshots(sql).visible();
    sql.noteUnlocked();
    return new PostgresSnapshot(sql, visible);
  }

  @Override
  public Sight sees(long transaction) {
    return visible.test(transaction) ? Sight.SURELY : Sight.NOT;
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
