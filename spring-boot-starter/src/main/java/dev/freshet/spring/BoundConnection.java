package dev.freshet.spring;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import org.springframework.jdbc.datasource.ConnectionHolder;

/**
 * A connection that Spring has bound to this thread. Only the database knows of every write,
 * whichever library or function made it, so it is asked.
 */
record BoundConnection(ConnectionHolder holder) {
  private static final String STATE =
      """
      select pg_current_xact_id_if_assigned() is not null, pg_is_in_recovery(),
        current_setting('transaction_isolation') in ('repeatable read', 'serializable')
      """;

  static Optional<BoundConnection> of(Object resource) {
    return resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null
        ? Optional.of(new BoundConnection(holder))
        : Optional.empty();
  }

  Set<Refusal> objections() {
    try {
      Connection connection = holder.getConnection();
      return connection.getMetaData().getDatabaseProductName().equals("PostgreSQL")
          ? ofPostgres(connection)
          : Set.of(Refusal.UNKNOWN_TRANSACTION);
    } catch (SQLException e) {
      // The method meets the same failure, and reports it in the application's own way.
      return Set.of(Refusal.UNKNOWN_TRANSACTION);
    }
  }

  private static Set<Refusal> ofPostgres(Connection connection) throws SQLException {
    try (PreparedStatement query = connection.prepareStatement(STATE);
        ResultSet state = query.executeQuery()) {
      state.next();
      Set<Refusal> objections = EnumSet.noneOf(Refusal.class);
      if (state.getBoolean(1)) {
        objections.add(Refusal.WRITTEN);
      }
      if (state.getBoolean(2)) {
        objections.add(Refusal.REPLICA);
      }
      if (state.getBoolean(3)) {
        objections.add(Refusal.SNAPSHOT);
      }
      return objections;
    }
  }
}
