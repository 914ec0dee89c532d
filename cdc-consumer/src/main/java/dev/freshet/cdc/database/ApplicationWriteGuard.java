package dev.freshet.cdc.database;

import java.sql.SQLException;

/**
 * Stops capturing a table whose writes fail because the table is captured. A guard has a connection
 * of its own, and does not depend on the log, Kafka or leadership.
 */
public interface ApplicationWriteGuard extends AutoCloseable {
  /**
   * Checks the captured tables once, and logs what the guard did or what an operator must do. May
   * wait several seconds for a lock.
   */
  void protectWrites() throws SQLException;

  @Override
  void close() throws SQLException;
}
