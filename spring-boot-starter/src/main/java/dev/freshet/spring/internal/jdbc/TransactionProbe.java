package dev.freshet.spring.internal.jdbc;

import dev.freshet.core.sql.SqlDialect;
import dev.freshet.spring.internal.FillRefusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.Set;

/** One kind of database's way to tell the state of a connection's transaction. */
interface TransactionProbe {
  /** Statements that the starter runs on an application's connection. */
  interface ProbeStatement<T> {
    /** Is told whether the connection was in a transaction beforehand. */
    T ask(boolean begun) throws SQLException;
  }

  static TransactionProbe of(Connection connection) throws SQLException {
    return switch (SqlDialect.of(connection)) {
      case POSTGRESQL -> new PostgresTransactionProbe(connection);
      case MYSQL -> new MySqlTransactionProbe(connection);
    };
  }

  /**
   * Without auto-commit, a question begins a transaction. That one is ended again, since the next
   * user of the connection could not set its own isolation level or read-only flag in it.
   */
  static <T> T leavingAsFound(Connection connection, ProbeStatement<T> question)
      throws SQLException {
    if (connection.getAutoCommit()) {
      return question.ask(false);
    }
    if (of(connection).hasBegun()) {
      return question.ask(true);
    }
    try {
      return question.ask(false);
    } finally {
      connection.rollback();
    }
  }

  /**
   * Returns the objections to fills from a connection that is in no transaction of Spring's.
   * Without auto-commit, it is in one of the database's from its first statement on.
   */
  static Set<FillRefusal> objectionsToIdle(Connection connection) throws SQLException {
    TransactionProbe probe = of(connection);
    return leavingAsFound(
        connection,
        begun -> {
          Set<FillRefusal> objections = EnumSet.noneOf(FillRefusal.class);
          objections.addAll(probe.objectionsOnceBegun());
          if (!begun) {
            objections.remove(FillRefusal.SNAPSHOT);
          }
          return objections;
        });
  }

  /** Takes whatever stands for the transaction that has just begun. */
  void noteBeginning(Object transaction) throws SQLException;

  /** Unless asked about fills, it may leave out what does not forbid hits. */
  Set<FillRefusal> objections(Object transaction, boolean toFills) throws SQLException;

  /** Returns the objections to fills that hold if the connection's transaction has read already. */
  Set<FillRefusal> objectionsOnceBegun() throws SQLException;

  /** Whether the database has begun a transaction. Asking does not begin one. */
  boolean hasBegun();
}
