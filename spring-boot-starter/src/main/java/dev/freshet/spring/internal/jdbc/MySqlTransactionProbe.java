package dev.freshet.spring.internal.jdbc;

import static java.util.stream.Collectors.joining;

import dev.freshet.spring.internal.FillRefusal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Finds the state of a MySQL transaction. MySQL does not say what a transaction has done, but it
 * counts a session's statements, including those within routines. So this compares the counts with
 * those at the beginning of the transaction.
 *
 * <p>A transaction's snapshot begins with its first read, so the transaction may fill until then.
 * The probe's own {@code SHOW} statements do not count as reads.
 */
record MySqlTransactionProbe(Connection connection) implements TransactionProbe {
  private static final Set<String> READS = Set.of("Com_select", "Com_do", "Com_call_procedure");
  private static final Set<String> WRITES =
      Set.of(
          "Com_insert",
          "Com_insert_select",
          "Com_update",
          "Com_update_multi",
          "Com_delete",
          "Com_delete_multi",
          "Com_replace",
          "Com_replace_select",
          "Com_load");
  private static final String COUNTS =
      Stream.concat(READS.stream(), WRITES.stream())
          .collect(joining("', '", "show session status where variable_name in ('", "')"));
  private static final String SETTINGS =
      "show session variables where variable_name in ('read_only', 'innodb_read_only',"
          + " 'transaction_isolation', 'tx_isolation')";

  /** Changes nothing, and fails on a connection that has read or written since its last commit. */
  private static final String REQUIRE_NO_TRANSACTION =
      "set /*!80000 @@transaction_isolation = @@transaction_isolation */ /*M! @@tx_isolation ="
          + " @@tx_isolation */";

  /**
   * The counts at the beginning of a transaction. They are registered as a synchronization, which
   * Spring keeps until the transaction ends, and hides while the transaction is suspended.
   */
  private record StartCounters(Object transaction, Map<String, String> counts)
      implements TransactionSynchronization {}

  @Override
  public void noteBeginning(Object transaction) throws SQLException {
    if (TransactionSynchronizationManager.isSynchronizationActive()) {
      try (Statement statement = connection.createStatement()) {
        statement.execute(REQUIRE_NO_TRANSACTION);
      }
      TransactionSynchronizationManager.registerSynchronization(
          new StartCounters(transaction, show(COUNTS)));
    }
  }

  @Override
  public Set<FillRefusal> refusals(Object transaction, boolean forFill) throws SQLException {
    Optional<Map<String, String>> before = countsAtBeginningOf(transaction);
    if (before.isEmpty()) {
      return Set.of(FillRefusal.UNKNOWN_TRANSACTION);
    }
    Map<String, String> counts = show(COUNTS);
    Predicate<String> hasRun =
        statement -> !Objects.equals(counts.get(statement), before.get().get(statement));
    if (WRITES.stream().anyMatch(hasRun)) {
      return Set.of(FillRefusal.WRITTEN);
    }
    if (!forFill) {
      return Set.of();
    }
    Set<FillRefusal> refusals = refusalsOnceBegun();
    return refusals.contains(FillRefusal.SNAPSHOT) && READS.stream().noneMatch(hasRun)
        ? Set.of()
        : refusals;
  }

  @Override
  public Set<FillRefusal> refusalsOnceBegun() throws SQLException {
    Collection<String> settings = show(SETTINGS).values();
    if (settings.contains("ON")) {
      return Set.of(FillRefusal.REPLICA);
    } else if (settings.contains("READ-UNCOMMITTED")) {
      return Set.of(FillRefusal.READ_UNCOMMITTED);
    }
    return settings.contains("READ-COMMITTED") ? Set.of() : Set.of(FillRefusal.SNAPSHOT);
  }

  /** Asks only the driver, because a query would count as the transaction's first read. */
  @Override
  public String schemaAndRole() throws SQLException {
    return connection.getCatalog() + "\0" + connection.getSchema();
  }

  @Override
  public String schemaAndRoleOfIdle() throws SQLException {
    return schemaAndRole();
  }

  @Override
  public boolean hasBegun() {
    try (Statement statement = connection.createStatement()) {
      statement.execute(REQUIRE_NO_TRANSACTION);
      return false;
    } catch (SQLException begun) {
      return true;
    }
  }

  private static Optional<Map<String, String>> countsAtBeginningOf(Object transaction) {
    if (!TransactionSynchronizationManager.isSynchronizationActive()) {
      return Optional.empty();
    }
    return TransactionSynchronizationManager.getSynchronizations().stream()
        .flatMap(
            each ->
                each instanceof StartCounters beginning
                        && beginning.transaction().equals(transaction)
                    ? Stream.of(beginning.counts())
                    : Stream.empty())
        .findFirst();
  }

  private Map<String, String> show(String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      Map<String, String> values = new HashMap<>();
      while (rows.next()) {
        values.put(rows.getString(1), rows.getString(2));
      }
      return values;
    }
  }
}
