package dev.freshet.spring.internal.jdbc;

import dev.freshet.core.settings.CacheSettings;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;

/**
 * A session of Hibernate or MyBatis that Spring has bound to this thread. Both libraries are
 * optional, so the rest of the starter knows their sessions only through this interface, which
 * names none of their types.
 */
public interface OrmSession {
  /** Whether the session holds changes that have not been sent to the database yet. */
  boolean hasPendingChanges();

  /** Whether the session remembers rows that this key's value may be made of. */
  boolean holdsRowsOf(CacheSettings cache, List<Object> key, DatabaseViewDetector views);

  /** Whether the session has taken a connection of its own from the pool. */
  default boolean isConnected() {
    return false;
  }

  /** Returns the connection that the session keeps between transactions, as under open-in-view. */
  default Optional<Connection> idleConnection() {
    return Optional.empty();
  }

  /** Returns the tenant that the session was opened for. */
  default Optional<Object> tenant() {
    return Optional.empty();
  }

  /**
   * Makes the session read the database instead of its second-level cache, and returns an action
   * that undoes this.
   */
  default Runnable bypassSecondLevelCache() {
    return () -> {};
  }
}
