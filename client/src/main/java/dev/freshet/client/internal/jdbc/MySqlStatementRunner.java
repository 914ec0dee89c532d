package dev.freshet.client.internal.jdbc;

import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.settings.NamedParameterQuery;
import java.lang.reflect.InvocationTargetException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Runs one cache's statements on MySQL or MariaDB so that results are neither rounded nor
 * truncated. Loader threads share one instance.
 *
 * <p>By default both drivers fetch rows as text, in which the server rounds a FLOAT to six digits.
 * A statement that is prepared on the server returns binary rows, but may cost another round trip.
 * So a cache switches to server-side statements only once a result has had a FLOAT column.
 */
final class MySqlStatementRunner {
  /**
   * Lets {@code group_concat} return more than the largest value that can be cached. A text that is
   * still truncated then fails the load, so no truncation goes unnoticed.
   */
  private static final String GROUP_CONCAT_LIMIT =
      "group_concat_max_len=" + (CacheEntry.MAX_VALUE_BYTES + 4);

  private volatile boolean hasFloats;

  interface Binder {
    void bind(PreparedStatement statement) throws SQLException;
  }

  /**
   * Returns the query with the limits raised at which the servers truncate a result by default.
   * MySQL reads the optimizer hint, and MariaDB reads the {@code set statement} comment. MariaDB's
   * driver sets its timeout with {@code set statement} too, and only the last such clause counts,
   * so the timeout is repeated here.
   */
  static String withoutTruncation(String query, Duration timeout) {
    return "/*M! set statement %s, max_recursive_iterations=4294967295, max_statement_time=%d for */ %s"
        .formatted(
            GROUP_CONCAT_LIMIT,
            RowReader.seconds(timeout),
            NamedParameterQuery.withOptimizerHint(query, "SET_VAR(" + GROUP_CONCAT_LIMIT + ")"));
  }

  ReusableStatement on(Connection connection, Duration timeout) {
    return new ReusableStatement(connection, timeout);
  }

  /** Runs queries on one connection, and keeps a statement for as long as its SQL is repeated. */
  final class ReusableStatement implements AutoCloseable {
    private final Connection connection;
    private final Duration timeout;
    private @Nullable PreparedStatement statement;
    private String preparedSql = "";
    private boolean binary;

    private ReusableStatement(Connection connection, Duration timeout) {
      this.connection = connection;
      this.timeout = timeout;
    }

    /** Runs a query. The result stays open until the next call. */
    ResultSet query(String sql, Binder binder) throws SQLException {
      if (statement == null || !sql.equals(preparedSql) || binary != hasFloats) {
        close();
        binary = hasFloats;
        statement = binary ? prepareOnServer(connection, sql) : connection.prepareStatement(sql);
        preparedSql = sql;
      }
      PreparedStatement prepared = statement;
      binder.bind(prepared);
      ResultSet rows = RowReader.execute(prepared, timeout);
      if (binary || !hasFloat(rows.getMetaData())) {
        return rows;
      }
      hasFloats = true;
      return query(sql, binder);
    }

    @Override
    public void close() throws SQLException {
      if (statement != null) {
        statement.close();
      }
    }
  }

  private static boolean hasFloat(ResultSetMetaData columns) throws SQLException {
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      if (columns.getColumnTypeName(i).startsWith("FLOAT")) {
        return true;
      }
    }
    return false;
  }

  /**
   * Prepares a statement on the server. This uses reflection, because JDBC has no such call and the
   * client depends on neither driver.
   */
  private static PreparedStatement prepareOnServer(Connection connection, String sql)
      throws SQLException {
    try {
      if (connection.getMetaData().getDriverName().startsWith("MariaDB")) {
        Class<?> api = driverClass(connection, "org.mariadb.jdbc.Connection");
        return (PreparedStatement)
            api.getMethod(
                    "prepareInternal", String.class, int.class, int.class, int.class, boolean.class)
                .invoke(
                    connection.unwrap(api),
                    sql,
                    Statement.NO_GENERATED_KEYS,
                    ResultSet.TYPE_FORWARD_ONLY,
                    ResultSet.CONCUR_READ_ONLY,
                    true);
      }
      Class<?> api = driverClass(connection, "com.mysql.cj.jdbc.JdbcConnection");
      return (PreparedStatement)
          api.getMethod("serverPrepareStatement", String.class).invoke(connection.unwrap(api), sql);
    } catch (ReflectiveOperationException e) {
      if (e instanceof InvocationTargetException && e.getCause() instanceof SQLException refusal) {
        throw refusal;
      }
      throw new SQLFeatureNotSupportedException(
          "This driver would round a FLOAT column to six digits. Use MySQL Connector/J 8 or MariaDB"
              + " Connector/J 3 or later, or a query that casts the column to DOUBLE.",
          e);
    }
  }

  private static Class<?> driverClass(Connection connection, String name)
      throws SQLException, ClassNotFoundException {
    return Class.forName(
        name, false, connection.unwrap(Connection.class).getClass().getClassLoader());
  }
}
