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
  /** Whether it holds changes that the database has not been sent yet. */
  boolean hasPendingChanges();

  /** Whether it remembers rows that the value of this key may be made of. */
  boolean holdsRowsOf(CacheSettings cache, List<Object> key, DatabaseViewDetector views);

  /** Returns the connection that it keeps between transactions, as under open-in-view. */
  default Optional<Connection> idleConnection() {
    return Optional.empty();
  }

  /** Returns the tenant that it was opened for. */
  default Optional<Object> tenant() {
    return Optional.empty();
  }

  /** Makes it read the database in place of its second-level cache, until the result is run. */
  default Runnable bypassSecondLevelCache() {
    return () -> {};
  }
}
