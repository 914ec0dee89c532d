package dev.freshet.cdc.database;

import dev.freshet.core.settings.Fingerprint;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** The definitions of the tables that the caches depend on. The log does not show DDL. */
public interface Catalog {
  /** Returns the state of every cache's tables. It is asked at each beat, so it is one query. */
  Map<Fingerprint, State> states() throws SQLException;

  /** Captures exactly the tables that are needed and safe, and works out how keys are found. */
  Plans prepare() throws SQLException;

  /**
   * Two digests, which change even if a change is undone again.
   *
   * @param capture which tables the log covers for the cache
   * @param definition anything else that may alter values or keys without a row event
   */
  record State(String capture, String definition) {
    /** Returns the form that a checkpoint keeps. */
    public String stored() {
      return capture + " " + definition;
    }
  }

  /** A plan for each cache that can be kept fresh, and the problems of the others. */
  record Plans(Map<Fingerprint, Plan> usable, List<Finding> problems) {}
}
