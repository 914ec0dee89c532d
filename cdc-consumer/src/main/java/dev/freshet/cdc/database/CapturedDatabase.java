package dev.freshet.cdc.database;

import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The database of one deployment. Each method opens the connections that it needs. */
public interface CapturedDatabase {
  /** Returns the name of what a deployment keeps in its database. */
  static String objectName(String deployment) {
    return deployment.replace("-", "__") + "_freshet";
  }

  /** Looks for everything that would break a promise, and changes nothing. */
  List<CheckFinding> check();

  /**
   * Opens the connections for one run of the cdc-consumer.
   *
   * @param elected whether to end the connection of another that is reading the log, rather than
   *     fail
   */
  CaptureSession open(boolean elected) throws SQLException;

  /** Returns what opens a guard; empty if capturing a table can never make its writes fail. */
  default Optional<SqlConnection.SqlWork<WriteGuard>> writeGuard() {
    return Optional.empty();
  }

  /** Returns how an operator speaks of its log. */
  DatabaseTerms words();

  /** Returns the state of the deployment's place in the log; empty if it has none. */
  Optional<LogRetention> retention() throws SQLException;

  /** Removes what Freshet made in the database, and tells of each thing once it is gone. */
  void uninstall(Consumer<String> removed) throws SQLException;

  /**
   * What the database keeps for the cdc-consumer.
   *
   * @param reading whether a cdc-consumer is connected
   * @param lost whether the database has given up log that was still needed
   */
  record LogRetention(boolean reading, boolean lost, long bytes) {}

  /**
   * A database's own words.
   *
   * @param place for the deployment's place in the log
   * @param keepsLog whether that place keeps the log from being removed
   */
  record DatabaseTerms(String place, String log, boolean keepsLog) {}
}
