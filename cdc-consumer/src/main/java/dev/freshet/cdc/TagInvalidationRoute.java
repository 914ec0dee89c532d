package dev.freshet.cdc;

import static java.util.Objects.requireNonNull;

import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.WatchedTablePlan;
import dev.freshet.core.key.CollationFolder;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchedColumn;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One {@link InvalidationPlan.Route}, together with the tags of a watched table that it
 * invalidates. Where a cache would be flushed, this deletes one stamp, so nothing is logged or
 * counted.
 *
 * @param table the watched table, which may be an ancestor or a cascade's child of the route's
 *     table
 * @param column the tagged column; null for a route to the table's own tag
 * @param wideStamp the stamp of the column's guard, or of the table's own tag
 */
record TagInvalidationRoute(
    TableName table,
    @Nullable WatchedColumn column,
    EntryName wideStamp,
    InvalidationPlan.Route route)
    implements InvalidationTarget {

  static List<TagInvalidationRoute> allOf(WatchedTablePlan plan) {
    TableName table = plan.relation().name();
    List<TagInvalidationRoute> all = new ArrayList<>();
    EntryName tableStamp = Tag.ofTable(table).stampName();
    plan.tableRoutes()
        .forEach(route -> all.add(new TagInvalidationRoute(table, null, tableStamp, route)));
    plan.columnRoutes()
        .forEach(
            (column, routes) -> {
              EntryName guard = Tag.ofColumn(table, column.name()).stampName();
              routes.forEach(
                  route -> all.add(new TagInvalidationRoute(table, column, guard, route)));
            });
    return all;
  }

  @Override
  public void flush(PendingInvalidations changes, String what) {
    changes.invalidate(wideStamp);
  }

  /** A NULL has no tag, because it equals nothing. */
  @Override
  public void invalidate(PendingInvalidations changes, List<LogEvent.Cell> key) {
    if (column == null) {
      changes.invalidate(wideStamp);
    } else if (key.get(0) instanceof LogEvent.TextCell cell) {
      invalidateRows(changes, column.name(), requireNonNull(column.type()), cell.text());
    }
  }

  private void invalidateRows(
      PendingInvalidations changes, String name, KeyType type, String value) {
    String canonical;
    try {
      canonical = type.canonical(value);
    } catch (IllegalArgumentException refused) {
      // The log abbreviates some values, such as a long bytea, for which a client does have a tag.
      changes.invalidate(wideStamp);
      return;
    }
    if (type.isCollated()) {
      if (canonical.equals(CollationFolder.UNKNOWN)) {
        changes.invalidate(wideStamp);
        return;
      }
      changes.invalidate(Tag.ofRows(table, name, CollationFolder.UNKNOWN).stampName());
    }
    changes.invalidate(Tag.ofRows(table, name, canonical).stampName());
  }
}
