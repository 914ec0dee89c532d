package dev.freshet.cdc.database;

import java.sql.SQLException;
import java.util.List;

/**
 * The database as it was at one moment, in which one round of {@code via} queries runs (rule 2). A
 * snapshot holds no lock between its queries.
 */
public interface DatabaseSnapshot extends AutoCloseable {
  /** What is known of whether a snapshot sees a transaction. */
  enum CommitVisibility {
    SURELY,
    PERHAPS,
    NOT
  }

  /**
   * Returns whether this snapshot sees a transaction from the log. The snapshot surely sees a
   * transaction that passed the gate before the snapshot began.
   */
  CommitVisibility sees(long transaction);

  /**
   * Runs a {@code via} query for some changed rows. The snapshot stays usable after a failure. The
   * exception's message may quote a row, so it must not be logged.
   */
  List<List<LogEvent.Cell>> keys(InvalidationPlan.ViaRoute via, List<List<LogEvent.Cell>> rows)
      throws SQLException;

  @Override
  void close();
}
