package dev.freshet.core.sql;

import java.sql.SQLException;
import java.util.Optional;

/**
 * A stretch of reading on a borrowed connection.
 *
 * @param flaw what the connection leads to, unless that is the primary's committed rows
 * @param origin where its rows come from
 * @param carriesUnicode whether the driver sends any text whole; otherwise only ASCII is sure to
 *     arrive
 */
public record ReadSession(
    Optional<String> flaw, ConnectionOrigin origin, boolean carriesUnicode, Restoration restoration)
    implements AutoCloseable {
  /** Leaves the connection as it was found. */
  public interface Restoration {
    /** Runs once. */
    void run() throws SQLException;

    /** Runs for a session that could not begin, without hiding the reason. */
    default void runAfter(Exception failure) {
      try {
        run();
      } catch (SQLException e) {
        failure.addSuppressed(e);
      }
    }
  }

  @Override
  public void close() throws SQLException {
    restoration.run();
  }
}
