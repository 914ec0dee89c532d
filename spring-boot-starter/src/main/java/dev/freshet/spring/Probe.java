package dev.freshet.spring;

import dev.freshet.core.sql.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.Set;

/** One kind of database's way to tell the state of a connection's transaction. */
interface Probe {
  /** Statements that the starter runs on an application's connection. */
  interface Question<T> {
    /** Is told whether the connection was in a transaction beforehand. */
    T ask(boolean begun) throws SQLException;
  }

  static Probe of(Connection connection) throws SQLException {
    return switch (Dialect.of(connection)) {
      case POSTGRESQL -> new PostgresProbe(connection);
      case MYSQL -> new MySqlProbe(connection);
    };
  }

  /**
   * Without auto-commit, a question begins a transaction. That one is ended again, since the next
   * user of the connection could not set its own isolation level or read-only flag in it.
   */
  static <T> T leavingAsFound(Connection connection, Question<T> question) throws SQLException {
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
  static Set<Refusal> objectionsToIdle(Connection connection) throws SQLException {
    Probe probe = of(connection);
    return leavingAsFound(
        connection,
        begun -> {
          Set<Refusal> objections = EnumSet.noneOf(Refusal.class);
          objections.addAll(probe.objectionsOnceBegun());
          if (!begun) {
            objections.remove(Refusal.SNAPSHOT);
          }
          return objections;
        });
  }

  /** Takes whatever stands for the transaction that has just begun. */
  void noteBeginning(Object transaction) throws SQLException;

  /** Unless asked about fills, it may leave out what does not forbid hits. */
  Set<Refusal> objections(Object transaction, boolean toFills) throws SQLException;

  /** Returns the objections to fills that hold if the connection's transaction has read already. */
  Set<Refusal> objectionsOnceBegun() throws SQLException;

  /** Whether the database has begun a transaction. Asking does not begin one. */
  boolean hasBegun();
}
