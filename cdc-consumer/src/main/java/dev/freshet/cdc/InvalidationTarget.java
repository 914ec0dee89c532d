package dev.freshet.cdc;

import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.cdc.database.LogEvent;
import java.util.List;

/** One {@link InvalidationPlan.Route}, together with what it invalidates: a cache, or some tags. */
sealed interface InvalidationTarget permits CacheInvalidationRoute, TagInvalidationRoute {
  InvalidationPlan.Route route();

  /**
   * Invalidates everything that the route can lead to.
   *
   * @param what the cause, which follows the name of the route's table
   */
  void flush(PendingInvalidations changes, String what);

  /** Invalidates what the given cells of the route's columns lead to. Each is a text or NULL. */
  void invalidate(PendingInvalidations changes, List<LogEvent.Cell> key);

  default List<LogEvent.Cell> cells(LogEvent.RowImage row) {
    List<String> columns = route().columns();
    return switch (columns.size()) {
      case 0 -> List.of();
      case 1 -> List.of(row.cell(columns.get(0)));
      default -> columns.stream().map(row::cell).toList();
    };
  }
}
