package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.analysis.RowCondition.AllOf;
import dev.freshet.client.internal.analysis.RowCondition.AnyOf;
import dev.freshet.client.internal.analysis.RowCondition.ColumnTie;
import dev.freshet.client.internal.analysis.RowCondition.MismatchedTie;
import dev.freshet.client.internal.analysis.RowCondition.ValueTie;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import dev.freshet.core.watch.WatchedColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Chooses the tagged rows for one occurrence, and remembers what stood in the way. */
final class RowSelector {
  /** From the least to the most useful thing to tell the user. */
  private static final List<FindingKind> OBSTACLES =
      List.of(
          FindingKind.NO_KEY_CONDITION,
          FindingKind.COLUMN_NOT_TAGGED,
          FindingKind.VALUE_OF_OTHER_TYPE,
          FindingKind.TOO_MANY_ROWS);

  private final AnalysisContext context;
  private final TableOccurrence table;
  private FindingKind obstacle = FindingKind.NO_KEY_CONDITION;
  private String obstacleColumn = "";

  RowSelector(AnalysisContext context, TableOccurrence table) {
    this.context = context;
    this.table = table;
  }

  TableOccurrence table() {
    return table;
  }

  /** Returns the best selection by constants that has at most {@code limit} values, or null. */
  @Nullable RowSelection byConstants(int limit) {
    return select(new AllOf(table.conditions()), limit);
  }

  /** Returns the ties to other occurrences that hold for all rows, with this one on the left. */
  List<ColumnTie> joins() {
    List<ColumnTie> joins = new ArrayList<>();
    addJoins(new AllOf(table.conditions()), joins);
    return joins;
  }

  /** Returns the rows with these values; null if they have no tags, or too many. */
  @Nullable RowSelection byValues(WatchedColumn column, Set<ColumnValue> values, int limit) {
    if (!column.isTagged()) {
      blame(FindingKind.COLUMN_NOT_TAGGED, column.name());
      return null;
    }
    return within(limit, RowSelection.of(column, values));
  }

  void blame(FindingKind kind, String column) {
    if (OBSTACLES.indexOf(kind) > OBSTACLES.indexOf(obstacle)) {
      obstacle = kind;
      obstacleColumn = column;
    }
  }

  /** Returns why the table is taken as a whole. */
  LoadFinding obstacle() {
    return new LoadFinding(obstacle, table.name().toString(), obstacleColumn);
  }

  static @Nullable RowSelection better(@Nullable RowSelection one, @Nullable RowSelection other) {
    return one == null || (other != null && RowSelection.BEST_FIRST.compare(other, one) < 0)
        ? other
        : one;
  }

  private @Nullable RowSelection select(RowCondition condition, int limit) {
    if (!context.mayWork(1)) {
      return null;
    } else if (condition instanceof AllOf all) {
      RowSelection best = null;
      for (RowCondition part : all.parts()) {
        best = better(best, select(part, limit));
      }
      return best;
    } else if (condition instanceof AnyOf any) {
      return union(any.parts(), limit);
    } else if (condition instanceof MismatchedTie tie && tie.column().table().equals(table)) {
      WatchedColumn column = tie.column().column();
      blame(
          column.isTagged() ? FindingKind.VALUE_OF_OTHER_TYPE : FindingKind.COLUMN_NOT_TAGGED,
          column.name());
    }
    ValueTie tie = ConstantPropagator.valueTieOf(condition, table);
    return tie == null || tie.ignoresCase()
        ? null
        : byValues(tie.column().column(), tie.values(), limit);
  }

  private @Nullable RowSelection union(List<RowCondition> branches, int limit) {
    Map<WatchedColumn, Set<ColumnValue>> union = new LinkedHashMap<>();
    for (RowCondition branch : branches) {
      RowSelection rows = select(branch, limit);
      if (rows == null || !context.mayWork(rows.size())) {
        return null;
      }
      rows.values()
          .forEach(
              (column, values) ->
                  union.computeIfAbsent(column, absent -> new LinkedHashSet<>()).addAll(values));
    }
    return within(limit, new RowSelection(union));
  }

  private @Nullable RowSelection within(int limit, RowSelection rows) {
    if (rows.size() > Math.max(0, limit)) {
      blame(FindingKind.TOO_MANY_ROWS, rows.values().keySet().iterator().next().name());
      return null;
    }
    return rows;
  }

  private void addJoins(RowCondition condition, List<ColumnTie> joins) {
    if (condition instanceof AllOf all && context.mayWork(all.parts().size())) {
      all.parts().forEach(part -> addJoins(part, joins));
    } else if (condition instanceof ColumnTie columns) {
      ColumnTie tie = columns.from(table);
      if (tie != null && !tie.right().table().equals(table)) {
        joins.add(tie);
      }
    }
  }
}
