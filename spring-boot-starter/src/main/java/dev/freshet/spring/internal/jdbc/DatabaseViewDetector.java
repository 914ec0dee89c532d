package dev.freshet.spring.internal.jdbc;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Tells whether an entity is mapped onto a database view. It asks the database once for each name.
 */
public final class DatabaseViewDetector {
  private final Map<String, Boolean> known = new ConcurrentHashMap<>();

  /**
   * Whether a table name from Hibernate's mapping may be a view. True if the database does not
   * answer.
   */
  boolean mayBeView(String mapped, Supplier<Connection> connection) {
    Boolean isView = known.get(mapped);
    if (isView == null) {
      try {
        isView = queryIsView(mapped, connection.get());
      } catch (SQLException e) {
        return true;
      }
      known.put(mapped, isView);
    }
    return isView;
  }

  /**
   * Whether a mapped name refers to {@code name}. Hibernate may qualify a name, quote it, or leave
   * its case to the database.
   */
  static boolean isNamed(String mapped, String name) {
    String plain = "." + mapped.replaceAll("[\"`]", "");
    String end = "." + name;
    return plain.regionMatches(true, plain.length() - end.length(), end, 0, end.length());
  }

  private static boolean queryIsView(String mapped, Connection connection) throws SQLException {
    return TransactionSynchronizationManager.isActualTransactionActive()
        ? isListed(mapped, connection)
        : TransactionProbe.preservingTransactionState(
            connection, begun -> isListed(mapped, connection));
  }

  private static boolean isListed(String mapped, Connection connection) throws SQLException {
    String catalog = mapped.contains(".") ? null : connection.getCatalog();
    try (ResultSet views =
        connection.getMetaData().getTables(catalog, null, "%", new String[] {"VIEW"})) {
      while (views.next()) {
        if (isNamed(mapped, views.getString("TABLE_NAME"))) {
          return true;
        }
      }
      return false;
    }
  }
}
