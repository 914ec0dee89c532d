package dev.freshet.spring;

import dev.freshet.core.sql.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;

/** One kind of database's way to tell the state of a connection's transaction. */
interface Probe {
  static Probe of(Connection connection) throws SQLException {
    return switch (Dialect.of(connection)) {
      case POSTGRESQL -> new PostgresProbe(connection);
      case MYSQL -> new MySqlProbe(connection);
    };
  }

  /** Takes whatever stands for the transaction that has just begun. */
  void noteBeginning(Object transaction) throws SQLException;

  /** Unless asked about fills, it may leave out what does not forbid hits. */
  Set<Refusal> objections(Object transaction, boolean toFills) throws SQLException;
}
