package dev.freshet.core.sql;

import dev.freshet.core.settings.CacheSettings;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Asks a database for one cache's {@link ConnectionOrigin} (rule 9). The client, the warmer and the
 * cdc-consumer run the query, blocking on their JDBC connection. A load adds {@link #columns} to
 * the statement that begins its session, so the query costs no extra round trip. The query needs no
 * privileges.
 */
public sealed interface OriginQuery permits PostgresOriginQuery, MySqlOriginQuery {
  /** Builds the query for a cache's loads. Any number of threads may use the result. */
  static OriginQuery of(SqlDialect dialect, CacheSettings cache) {
    return switch (dialect) {
      case POSTGRESQL -> new PostgresOriginQuery(cache);
      case MYSQL -> MySqlOriginQuery.of(cache);
    };
  }

  /** Builds a query about the server and the database alone. */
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

  /** Returns a simpler query to retry with, if this query's columns may have caused the failure. */
  default Optional<OriginQuery> fallbackAfter(SQLException failure) {
    return Optional.empty();
  }

  /**
   * Runs the query as a separate statement. The statement reads no user table and changes nothing
   * in the session, so it may run inside an application's transaction.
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
