package dev.freshet.cdc.database;

import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The database of one deployment. Each method opens the connections that it needs. */
public interface CapturedDatabase {
  /**
   * Returns the name of a deployment's objects in its database: a slot and a publication, or a beat
   * table.
   */
  static String objectName(String deployment) {
    return deployment.replace("-", "__") + "_freshet";
  }

  /** Looks for everything that would break a promise, and changes nothing. */
  List<CheckFinding> check();

  /**
   * Opens the connections for one run of the cdc-consumer.
   *
   * @param elected whether this instance won the election. If another instance is still reading the
   *     log, an elected instance ends that connection, and an unelected instance fails.
   */
  CaptureSession open(boolean elected) throws SQLException;

  /**
   * Returns a factory of {@link ApplicationWriteGuard}s; empty if capturing a table can never make
   * the table's writes fail.
   */
  default Optional<SqlConnection.SqlWork<ApplicationWriteGuard>> writeGuard() {
    return Optional.empty();
  }

  /** Returns this database's own terms for its log, for use in messages. */
  DatabaseTerms terms();

  /** Returns the state of the deployment's saved position in the log; empty if there is none. */
  Optional<LogRetention> retention() throws SQLException;

  /**
   * Removes what Freshet created in the database, and passes a description of each removed object
   * to {@code removed}.
   */
  void uninstall(Consumer<String> removed) throws SQLException;

  /**
   * How much log the database keeps for the cdc-consumer.
   *
   * @param reading whether a cdc-consumer is connected
   * @param lost whether the database has discarded log that was still needed
   */
  record LogRetention(boolean reading, boolean lost, long bytes) {}

  /**
   * The terms that a database's operators use.
   *
   * @param savedPosition the term for the deployment's saved position in the log, such as "slot"
   * @param log the term for the log, such as "WAL"
   * @param keepsLog whether the saved position keeps the log from being removed
   */
  record DatabaseTerms(String savedPosition, String log, boolean keepsLog) {}
}
