package dev.freshet.cdc.database;

import java.sql.SQLException;

/**
 * Stops capturing a table whose writes fail because it is captured. It has a connection of its own,
 * and needs no log, no Kafka and no leadership.
 */
public interface WriteGuard extends AutoCloseable {
  /** Looks once, and logs what it does or what another must do. It may wait seconds for a lock. */
  void protectWrites() throws SQLException;

  @Override
  void close() throws SQLException;
}
