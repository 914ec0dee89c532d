package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.analysis.RowCondition.AllOf;
import dev.freshet.client.internal.analysis.RowCondition.AnyOf;
import dev.freshet.client.internal.analysis.RowCondition.ColumnTie;
import dev.freshet.client.internal.analysis.RowCondition.ValueTie;
import dev.freshet.core.watch.WatchedColumn;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out {@link TableOccurrence#constants}, carrying them over ties until none improves. */
final class ConstantPropagator {
  private final AnalysisContext context;

  ConstantPropagator(AnalysisContext context) {
    this.context = context;
  }

  void propagate(List<TableOccurrence> tables) {
    boolean improved = true;
    while (improved) {
      improved = false;
      for (TableOccurrence table : tables) {
        improved |= keepFewest(table.constants(), implied(new AllOf(table.conditions()), table));
      }
    }
  }

  /**
   * Returns the tie as one of the occurrence's columns to constants, directly or through the other
   * column's; null if it is no such tie.
   */
  static @Nullable ValueTie valueTieOf(RowCondition condition, TableOccurrence table) {
    if (condition instanceof ValueTie tie) {
      return tie.column().table().equals(table) ? tie : null;
    }
    ColumnTie tie = condition instanceof ColumnTie columns ? columns.from(table) : null;
    if (tie == null) {
      return null;
    }
    Set<ColumnValue> values = tie.right().table().constants().get(tie.right().column());
    return values == null ? null : new ValueTie(tie.left(), values, /* ignoresCase= */ false);
  }

  private Map<WatchedColumn, Set<ColumnValue>> implied(
      RowCondition condition, TableOccurrence table) {
    if (!context.mayWork(1)) {
      return Map.of();
    } else if (condition instanceof AllOf all) {
      Map<WatchedColumn, Set<ColumnValue>> fewest = new HashMap<>();
      all.parts().forEach(part -> keepFewest(fewest, implied(part, table)));
      return fewest;
    } else if (condition instanceof AnyOf any) {
      return impliedByEach(any.parts(), table);
    }
    ValueTie tie = valueTieOf(condition, table);
    return tie == null || tie.ignoresCase()
        ? Map.of()
        : Map.of(tie.column().column(), tie.values());
  }

  private Map<WatchedColumn, Set<ColumnValue>> impliedByEach(
      List<RowCondition> branches, TableOccurrence table) {
    Map<WatchedColumn, Set<ColumnValue>> union = new HashMap<>();
    for (int i = 0; i < branches.size() && (i == 0 || !union.isEmpty()); i++) {
      Map<WatchedColumn, Set<ColumnValue>> branch = implied(branches.get(i), table);
      if (i == 0) {
        branch.keySet().forEach(column -> union.put(column, new LinkedHashSet<>()));
      }
      union.keySet().retainAll(branch.keySet());
      for (Map.Entry<WatchedColumn, Set<ColumnValue>> column : union.entrySet()) {
        Set<ColumnValue> values = branch.getOrDefault(column.getKey(), Set.of());
        if (!context.mayWork(values.size())) {
          return Map.of();
        }
        column.getValue().addAll(values);
      }
    }
    return union;
  }

  private static boolean keepFewest(
      Map<WatchedColumn, Set<ColumnValue>> known, Map<WatchedColumn, Set<ColumnValue>> found) {
    boolean improved = false;
    for (Map.Entry<WatchedColumn, Set<ColumnValue>> column : found.entrySet()) {
      Set<ColumnValue> before = known.get(column.getKey());
      if (before == null || column.getValue().size() < before.size()) {
        known.put(column.getKey(), column.getValue());
        improved = true;
      }
    }
    return improved;
  }
}
