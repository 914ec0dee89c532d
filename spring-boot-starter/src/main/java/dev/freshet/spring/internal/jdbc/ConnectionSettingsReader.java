package dev.freshet.spring.internal.jdbc;

import dev.freshet.spring.internal.OptionalLibraries;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Reads the schema and role of the connections that a thread holds. The application may have
 * switched them to a tenant by a statement of its own. The client checks the origin of each
 * combination before its first hit (rule 9). It is called on the application's threads.
 */
public final class ConnectionSettingsReader {
  private final Set<Connection> usedBeforeTransaction =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  /** Called before a transaction begins, which may reuse a connection that open-in-view holds. */
  public void noteOldConnections() {
    CurrentTransaction.idleConnections().forEach(usedBeforeTransaction::add);
  }

  /** Returns the settings of each held connection that the application may have switched. */
  public List<String> current() throws SQLException {
    List<Connection> idle = CurrentTransaction.idleConnections().toList();
    List<String> settings = new ArrayList<>();
    for (Connection held : CurrentTransaction.heldConnections().toList()) {
      try {
        if (idle.contains(held)) {
          settings.add(TransactionProbe.of(held).schemaAndRoleOfIdle());
        } else if (mayBeSwitched(held)) {
          settings.add(TransactionProbe.of(held).schemaAndRole());
        }
      } catch (SQLFeatureNotSupportedException otherKindOfDatabase) {
        // No cached row comes from there.
      }
    }
    return settings;
  }

  /** Spares a new PostgreSQL transaction the round trip, and leaves a lazy connection lazy. */
  private boolean mayBeSwitched(Connection bound) throws SQLException {
    TransactionProbe probe =
        OptionalLibraries.MYSQL_DRIVER
            ? TransactionProbe.of(bound)
            : new PostgresTransactionProbe(bound);
    return !(probe instanceof PostgresTransactionProbe)
        || bound.getAutoCommit()
        || usedBeforeTransaction.contains(bound)
        || probe.hasBegun();
  }
}
