package dev.freshet.cdc.database;

import dev.freshet.core.watch.WatchedColumn;
import dev.freshet.core.watch.WatchedRelation;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How changes in the log become invalidations of one watched table's tags. Each tagged column is
 * routed like a cache that is keyed by the column, and the table's tag like a cache without a key.
 * Whenever a table's plan changes, all its tags are invalidated (rule 8).
 *
 * @param columnRoutes the routes of each tagged column
 * @param revision changes to report a doubt that the relation's state does not show
 */
public record WatchedTablePlan(
    WatchedRelation relation,
    List<InvalidationPlan.Route> tableRoutes,
    Map<WatchedColumn, List<InvalidationPlan.Route>> columnRoutes,
    long revision) {

  /** Finds the routes from the log to some columns of a table. */
  public interface RouteFinder {
    /** Returns the routes to one column or, if {@code columns} is empty, to the whole table. */
    List<InvalidationPlan.Route> routesTo(List<String> columns) throws SQLException;
  }

  /** Plans the table's own tag, and each of its tagged columns. */
  public static WatchedTablePlan of(WatchedRelation relation, long revision, RouteFinder finder)
      throws SQLException {
    Map<WatchedColumn, List<InvalidationPlan.Route>> columnRoutes = new LinkedHashMap<>();
    for (WatchedColumn column : relation.columns()) {
      if (column.isTagged()) {
        columnRoutes.put(column, finder.routesTo(List.of(column.name())));
      }
    }
    return new WatchedTablePlan(relation, finder.routesTo(List.of()), columnRoutes, revision);
  }
}
