package dev.freshet.spring.internal.jdbc;

import dev.freshet.spring.internal.FillRefusal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The question itself begins a transaction's one snapshot, so such a transaction never fills. */
record PostgresTransactionProbe(Connection connection) implements TransactionProbe {
  private static final String STATE =
      """
      select pg_current_xact_id_if_assigned() is not null, pg_is_in_recovery(),
        current_setting('transaction_isolation') in ('repeatable read', 'serializable')
      """;
  private static final List<FillRefusal> COLUMNS =
      List.of(FillRefusal.WRITTEN, FillRefusal.REPLICA, FillRefusal.SNAPSHOT);

  @Override
  public void noteBeginning(Object transaction) {}

  @Override
  public Set<FillRefusal> objections(Object transaction, boolean toFills) throws SQLException {
    return objectionsOnceBegun();
  }

  /** The driver refuses to set this flag within a transaction, and sends nothing to find out. */
  @Override
  public boolean hasBegun() {
    try {
      connection.setReadOnly(connection.isReadOnly());
      return false;
    } catch (SQLException begun) {
      return true;
    }
  }

  @Override
  public Set<FillRefusal> objectionsOnceBegun() throws SQLException {
    try (PreparedStatement query = connection.prepareStatement(STATE);
        ResultSet state = query.executeQuery()) {
      state.next();
      Set<FillRefusal> objections = EnumSet.noneOf(FillRefusal.class);
      for (int i = 0; i < COLUMNS.size(); i++) {
        if (state.getBoolean(i + 1)) {
          objections.add(COLUMNS.get(i));
        }
      }
      return objections;
    }
  }
}
