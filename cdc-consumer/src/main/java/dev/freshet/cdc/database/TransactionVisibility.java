package dev.freshet.cdc.database;

import java.sql.SQLException;
import java.util.function.LongPredicate;

/** Reports which commits other connections can see (rule 2). */
public interface TransactionVisibility {
  /** Returns a test of whether a query begun now would see a transaction that the log has shown. */
  LongPredicate visible() throws SQLException;

  /** Returns a barrier that passes once all transactions that are running now have ended. */
  VisibilityBarrier barrierForRunning() throws SQLException;

  /** Transactions that were running at one moment. */
  interface VisibilityBarrier {
    /** A barrier with nothing to wait for. */
    VisibilityBarrier NONE = () -> true;

    /** Whether all of those transactions have ended. */
    boolean hasPassed() throws SQLException;
  }
}
