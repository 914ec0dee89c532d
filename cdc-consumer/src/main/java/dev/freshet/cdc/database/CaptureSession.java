package dev.freshet.cdc.database;

import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The database connections of one run of the cdc-consumer. The session ends when any connection
 * fails, so everything that the session reports is about one run of one server.
 *
 * <p>{@link #commitBeat} has a connection of its own, and is called on the role's thread while the
 * log is being read. The other methods are for one thread at a time.
 */
public interface CaptureSession extends AutoCloseable {
  /**
   * Returns the server's identity: a text that changes whenever the server may have lost or
   * replaced commits. Checkpoints store this text.
   */
  String serverIdentity() throws SQLException;

  /** Returns the watcher of the tables that the caches depend on. */
  CatalogWatcher catalog() throws SQLException;

  /** Supplies the origins by which clients recognize the captured tables (rule 9). */
  interface OriginSource {
    /**
     * Returns the text of each origin that is known. Call this after the beat was committed,
     * because clients assume that the server named in the origin was the captured server at the
     * beat's time.
     *
     * @param listed the catalog state of each cache that the beat lists. That of {@code
     *     Fingerprint.STAMPS} is the text of its origin, with an empty server.
     */
    Map<Fingerprint, String> of(Map<Fingerprint, String> listed) throws SQLException;
  }

  /** Returns the origins for this run's beats. */
  OriginSource origins();

  /** Returns the source of information about which commits are visible. */
  TransactionVisibility transactions();

  /** Returns a new source of snapshots, which the caller must close. Any thread may use it. */
  SnapshotSource newSnapshotSource();

  /**
   * Starts reading the log from just before the last confirmed beat. If that is not possible,
   * reading starts at the current end of the log.
   *
   * @param skipBacklog whether to start at the end of the log in any case
   * @param isFlooding whether a table's rows may be reported as a change to the whole table,
   *     without being read
   */
  LogReader read(
      boolean skipBacklog, Predicate<TableName> isFlooding, LogReader.EventHandler handler)
      throws SQLException;

  /** Commits a beat, which will come back through the log after every earlier commit. */
  void commitBeat(String text) throws SQLException;

  /**
   * Whether the server is delaying a beat's commit. This matters only for a database on which
   * {@link #commitBeat} returns without waiting for the commit.
   */
  default boolean isBeatHeld() {
    return false;
  }

  /**
   * Closes the log connection's socket, without waiting for its reader. This matters only for a
   * database that does not shut down until that connection has ended.
   */
  default void dropLogConnection() {}

  @Override
  void close() throws SQLException;
}
