package dev.freshet.cdc.database;

import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Watches the definitions of the tables that the caches depend on, because the log cannot be relied
 * on to show DDL. {@code BeatCoverageTracker} calls the watcher on the log handler thread, and
 * flushes a cache whose state changes (rule 8).
 */
public interface CatalogWatcher {
  /** Returns the catalog state of every cache. This is called at each beat, so it must be cheap. */
  Map<Fingerprint, CatalogState> states() throws SQLException;

  /**
   * Captures exactly the tables that are needed and safe to capture, and builds each cache's {@link
   * InvalidationPlan}.
   */
  CachePlans prepare() throws SQLException;

  /**
   * Captures more of the tables that {@code watch} names, and returns a plan that reflects all DDL
   * that is visible now; empty if {@code watch} is not set. This is called at each beat, after the
   * other methods, so it must spread any long work over several calls.
   */
  default Optional<WatchPlan> watchPlan() throws SQLException {
    return Optional.empty();
  }

  /**
   * Three digests of one cache's catalog objects. A digest changes even if the DDL is undone again.
   * Checkpoints store these digests, so a change in how they are computed flushes caches at the
   * next upgrade.
   *
   * @param capture which tables the log covers for the cache
   * @param definition the tables' columns and keys, a change to which may alter values without a
   *     row event
   * @param context anything else that may alter values, such as the views and functions that a
   *     query uses
   * @param tables a digest for each table, used only to name the altered table in a message
   */
  record CatalogState(
      String capture, String definition, String context, Map<TableName, String> tables) {
    /** Returns the form that a checkpoint keeps. */
    public String stored() {
      return capture + " " + definition + " " + context;
    }

    /**
     * Whether a checkpoint's text equals this state. A text in the first version of the format has
     * no context digest, and is compared without it.
     */
    public boolean isStoredAs(String stored) {
      return stored.equals(stored()) || stored.equals(capture + " " + definition);
    }

    /** Describes what has changed since an earlier state, as the cause of a flush. */
    public String changeSince(CatalogState earlier) {
      return tables.keySet().stream()
          .filter(table -> !Objects.equals(tables.get(table), earlier.tables.get(table)))
          .map(table -> table + " was altered")
          .sorted()
          .findFirst()
          .orElse(
              context.equals(earlier.context)
                  ? "what the log covers has changed"
                  : "a view, function or other definition that the cache uses has changed");
    }
  }

  /** A plan for each cache that can be kept fresh, and the problems of the others. */
  record CachePlans(Map<Fingerprint, InvalidationPlan> usable, List<CheckFinding> problems) {}
}
