package dev.freshet.cdc.database;

import java.sql.SQLException;
import java.util.List;

/** The database as it was at one moment. It keeps no lock between its queries. */
public interface DatabaseSnapshot extends AutoCloseable {
  /** What is known of whether a snapshot sees a transaction. */
  enum CommitVisibility {
    SURELY,
    PERHAPS,
    NOT
  }

  /**
   * Asks about a transaction that the log has shown. One that passed the gate before it began is
   * sure.
   */
  CommitVisibility sees(long transaction);

  /**
   * Runs a query for some changed rows. A failure may quote a row, and does not spoil the snapshot.
   */
  List<List<LogEvent.Cell>> keys(InvalidationPlan.ViaRoute via, List<List<LogEvent.Cell>> rows)
      throws SQLException;

  @Override
  void close();
}
