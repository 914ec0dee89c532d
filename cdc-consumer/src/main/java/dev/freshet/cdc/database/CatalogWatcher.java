package dev.freshet.cdc.database;

import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The definitions of the tables that the caches depend on. The log does not show DDL. */
public interface CatalogWatcher {
  /** Returns the state of every cache's tables. It is asked at each beat, so it is one query. */
  Map<Fingerprint, CatalogState> states() throws SQLException;

  /** Captures exactly the tables that are needed and safe, and works out how keys are found. */
  CachePlans prepare() throws SQLException;

  /**
   * Three digests, which change even if a change is undone again.
   *
   * @param capture which tables the log covers for the cache
   * @param definition the tables' columns and keys, which may alter values without a row event
   * @param context anything else that may, such as the views and functions that a query uses
   * @param tables a digest for each table, which serves only to name it
   */
  record CatalogState(
      String capture, String definition, String context, Map<TableName, String> tables) {
    /** Returns the form that a checkpoint keeps. */
    public String stored() {
      return capture + " " + definition + " " + context;
    }

    /** Whether a checkpoint holds this state. One of the first version has no context. */
    public boolean isStoredAs(String stored) {
      return stored.equals(stored()) || stored.equals(capture + " " + definition);
    }

    /** Says what has happened since an earlier state. */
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
