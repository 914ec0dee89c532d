package dev.freshet.core.sql;

import java.sql.SQLException;
import java.util.Optional;

/**
 * A stretch of reading on a borrowed connection.
 *
 * @param flaw what the connection leads to, unless that is the primary's committed rows
 */
public record Session(Optional<String> flaw, Restoration restoration) implements AutoCloseable {
  /** Leaves the connection as it was found. */
  public interface Restoration {
    /** Runs once. */
    void run() throws SQLException;
  }

  @Override
  public void close() throws SQLException {
    restoration.run();
  }
}
