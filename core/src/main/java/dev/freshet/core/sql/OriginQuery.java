package dev.freshet.core.sql;

import dev.freshet.core.settings.CacheSettings;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Asks a database for one cache's {@link ConnectionOrigin}. A load adds the {@link #columns} to the
 * statement that begins its session, so the question costs no round trip. It needs no rights.
 */
public sealed interface OriginQuery permits PostgresOriginQuery, MySqlOriginQuery {
  /** Prepares the question for a cache's loads. Any number of threads may use the result. */
  static OriginQuery of(SqlDialect dialect, CacheSettings cache) {
    return switch (dialect) {
      case POSTGRESQL -> new PostgresOriginQuery(cache);
      case MYSQL -> MySqlOriginQuery.of(cache);
    };
  }

  /** Prepares a question about the server and the database alone. */
  static OriginQuery ofServer(SqlDialect dialect) {
    return switch (dialect) {
      case POSTGRESQL -> new PostgresOriginQuery();
      case MYSQL -> MySqlOriginQuery.WITHOUT_TABLES;
    };
  }

  /** Returns a select list. The rest of the statement must have no parameters. */
  String columns();

  /** Sets the parameters of the columns. */
  void prepare(PreparedStatement statement) throws SQLException;

  /** Reads the columns from the current row. */
  ConnectionOrigin read(ResultSet row) throws SQLException;

  /** Returns what to ask instead, if the columns may be why a statement has failed. */
  default Optional<OriginQuery> after(SQLException failure) {
    return Optional.empty();
  }

  /**
   * Asks in a statement of its own. It reads no user's table and changes nothing in the session, so
   * it may run inside an application's transaction.
   */
  default ConnectionOrigin ask(Connection connection) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement("select " + columns() + " limit 1")) {
      prepare(statement);
      statement.setMaxRows(0);
      ResultSet row = statement.executeQuery();
      row.next();
      return read(row);
    }
  }
}
