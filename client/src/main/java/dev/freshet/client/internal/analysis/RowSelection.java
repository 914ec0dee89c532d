package dev.freshet.client.internal.analysis;

import dev.freshet.core.watch.WatchedColumn;
import dev.freshet.core.watch.WatchedColumn.IndexKind;
import dev.freshet.core.watch.WatchedColumn.Tagging;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;

/** The rows of a table in which any of these columns has one of its values. */
record RowSelection(Map<WatchedColumn, Set<ColumnValue>> values) {
  /** Puts first the selection that the fewest writes are likely to invalidate. */
  static final Comparator<RowSelection> BEST_FIRST =
      Comparator.comparing((RowSelection rows) -> rows.size() > 0)
          .thenComparing(rows -> !rows.isByUniqueColumns())
          .thenComparing(rows -> !rows.isByRowOnEveryChange())
          .thenComparingInt(RowSelection::size);

  static RowSelection of(WatchedColumn column, Set<ColumnValue> values) {
    return new RowSelection(Map.of(column, values));
  }

  int size() {
    return values.values().stream().mapToInt(Set::size).sum();
  }

  boolean isByRowOnEveryChange() {
    return values.keySet().stream().allMatch(column -> column.tagging() == Tagging.ALL);
  }

  private boolean isByUniqueColumns() {
    return values.keySet().stream().allMatch(column -> column.index() == IndexKind.UNIQUE);
  }
}
