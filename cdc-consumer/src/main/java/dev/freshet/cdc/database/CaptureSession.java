package dev.freshet.cdc.database;

import dev.freshet.core.settings.Fingerprint;
import java.sql.SQLException;
import java.util.Map;

/**
 * One run's connections. They end with the first that fails, so all that they tell is about one run
 * of one server. {@link #commitBeat} has a connection of its own; the rest is for one thread at a
 * time.
 */
public interface CaptureSession extends AutoCloseable {
  /** Returns a text that changes whenever the server may have lost or replaced commits. */
  String server() throws SQLException;

  /** Returns the caches' tables. */
  CatalogWatcher catalog();

  /** Tells clients how to recognise the captured tables. */
  interface OriginSource {
    /**
     * Returns the text of each origin that is known. Call it after the beat was committed: clients
     * take the beat's time for a moment at which the server named here was the captured one.
     *
     * @param listed the catalog state of each cache that the beat lists
     */
    Map<Fingerprint, String> of(Map<Fingerprint, String> listed) throws SQLException;
  }

  /** Returns the origins for this run's beats. */
  OriginSource origins();

  /** Returns the transactions of the server. */
  TransactionVisibility transactions();

  /** Takes a snapshot, on a connection of its own. The one before must have been closed. */
  DatabaseSnapshot snapshot() throws SQLException;

  /**
   * Starts reading the log, from before the last beat that was confirmed or, failing that, from
   * now.
   *
   * @param skipBacklog whether to start from now in any case
   */
  LogReader read(boolean skipBacklog, LogReader.EventHandler handler) throws SQLException;

  /** Commits a beat, which will come back through the log behind every earlier commit. */
  void commitBeat(String text) throws SQLException;

  /**
   * Whether the server holds a beat's commit up, where {@link #commitBeat} does not wait for that.
   */
  default boolean isBeatHeld() {
    return false;
  }

  @Override
  void close() throws SQLException;
}
