package dev.freshet.cdc.database;

import java.sql.SQLException;
import java.util.function.LongPredicate;

/** Tells what other connections can see. */
public interface TransactionVisibility {
  /** Returns a test of whether a query begun now would see a transaction that the log has shown. */
  LongPredicate visible() throws SQLException;

  /** Notes the transactions that are running now. */
  VisibilityBarrier running() throws SQLException;

  /** Transactions that were running at one moment. */
  interface VisibilityBarrier {
    /** A barrier with nothing to wait for. */
    VisibilityBarrier NONE = () -> true;

    /** Whether all of them have ended. */
    boolean hasPassed() throws SQLException;
  }
}
