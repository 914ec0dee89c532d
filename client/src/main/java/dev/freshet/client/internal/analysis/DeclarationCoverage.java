package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.analysis.RowCondition.AllOf;
import dev.freshet.client.internal.analysis.RowCondition.AnyOf;
import dev.freshet.client.internal.analysis.RowCondition.ValueTie;
import dev.freshet.client.internal.analysis.TableOccurrence.BoundColumn;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableDependency.KeyColumns;
import dev.freshet.core.settings.TableDependency.PrimaryKey;
import dev.freshet.core.settings.TableDependency.ViaMapping;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.WatchedColumn;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides whether a declared cache's dependencies invalidate all that an occurrence reads. */
final class DeclarationCoverage {
  /** One alternative that fixes no column, and so allows any row. */
  private static final List<Map<WatchedColumn, ColumnValue>> ANY_ROW = List.of(Map.of());

  private final AnalysisContext context;
  private final DeclaredTables declared;
  private final LoadDeclaration declaration;
  private final Set<List<String>> keys = new HashSet<>();

  DeclarationCoverage(
      AnalysisContext context, DeclaredTables declared, LoadDeclaration declaration) {
    this.context = context;
    this.declared = declared;
    this.declaration = declaration;
    declaration.keys().forEach(key -> canonical(key).ifPresent(keys::add));
  }

  /** Notes whether the occurrence is covered, and if not, why. */
  boolean check(TableOccurrence table) {
    String subject = table.name().toString();
    List<TableDependency> all = declared.dependenciesOn(table.name());
    List<TableDependency> complete =
        all.stream().filter(each -> missingColumn(table, each).isEmpty()).toList();
    if (all.isEmpty()) {
      context.note(FindingKind.TABLE_NOT_DECLARED, subject, "");
    } else if (coversRows(table, complete)) {
      context.note(FindingKind.DECLARED, subject, "");
      return true;
    } else if (complete.size() < all.size() && coversRows(table, all)) {
      all.stream()
          .flatMap(each -> missingColumn(table, each).stream())
          .findFirst()
          .ifPresent(column -> context.note(FindingKind.COLUMN_NOT_DECLARED, subject, column));
    } else {
      String columns = String.join(", ", declared.keyColumns(all.get(0)));
      context.note(FindingKind.KEY_NOT_TIED, subject, columns.isEmpty() ? "its key" : columns);
    }
    return false;
  }

  /**
   * Returns the rows of a covered occurrence from which a key lookup may start; null if there are
   * none. With several keys, a change to one key's rows would not invalidate the others' entries.
   */
  @Nullable RowSelection seedOf(TableOccurrence table) {
    for (TableDependency dependency : declared.dependenciesOn(table.name())) {
      List<WatchedColumn> key = keyColumns(table, dependency);
      if (declaration.keys().size() == 1
          && key.size() == 1
          && missingColumn(table, dependency).isEmpty()) {
        WatchedColumn column = key.get(0);
        Set<ColumnValue> values = table.constants().get(column);
        if (values != null
            && values.stream().allMatch(value -> isLoaded(key, Map.of(column, value)))) {
          return RowSelection.of(column, values);
        }
      }
    }
    return null;
  }

  private boolean coversRows(TableOccurrence table, List<TableDependency> dependencies) {
    List<List<WatchedColumn>> keyed = new ArrayList<>();
    for (TableDependency dependency : dependencies) {
      if (!(dependency.key() instanceof PrimaryKey)
          && !(dependency.key() instanceof KeyColumns key && !key.names().isEmpty())) {
        return true;
      }
      List<WatchedColumn> key = keyColumns(table, dependency);
      if (!key.isEmpty()) {
        keyed.add(key);
      }
    }
    return !keyed.isEmpty()
        && alternatives(new AllOf(table.conditions()), table, keyed).stream()
            .allMatch(row -> keyed.stream().anyMatch(key -> isLoaded(key, row)));
  }

  /** Returns combinations of values of key columns, one of which every row that matters has. */
  private List<Map<WatchedColumn, ColumnValue>> alternatives(
      RowCondition condition, TableOccurrence table, List<List<WatchedColumn>> keyed) {
    List<Map<WatchedColumn, ColumnValue>> rows = new ArrayList<>();
    if (condition instanceof AllOf all) {
      rows.addAll(ANY_ROW);
      for (RowCondition part : all.parts()) {
        rows = combine(rows, alternatives(part, table, keyed));
      }
    } else if (condition instanceof AnyOf any) {
      for (RowCondition part : any.parts()) {
        rows.addAll(alternatives(part, table, keyed));
      }
    } else {
      ValueTie tie = ConstantPropagator.valueTieOf(condition, table);
      if (tie == null || !fixesKeyPart(tie, keyed) || !context.mayWork(tie.values().size())) {
        return ANY_ROW;
      }
      for (ColumnValue value : tie.values()) {
        rows.add(Map.of(tie.column().column(), value));
      }
    }
    return !context.mayWork(1 + rows.size()) || rows.contains(Map.<WatchedColumn, ColumnValue>of())
        ? ANY_ROW
        : rows;
  }

  /** Leaving out a condition is always safe, so a column that both sides fix keeps one's values. */
  private List<Map<WatchedColumn, ColumnValue>> combine(
      List<Map<WatchedColumn, ColumnValue>> left, List<Map<WatchedColumn, ColumnValue>> right) {
    if (left.isEmpty() || right.isEmpty()) {
      return List.of();
    } else if (fixesAllOf(left, right) || fixesAllOf(right, left)) {
      boolean keepLeft =
          fixesAllOf(left, right) && (!fixesAllOf(right, left) || left.size() <= right.size());
      return keepLeft ? left : right;
    } else if (!context.mayWork((int) Math.min(1 << 30, (long) left.size() * right.size()))) {
      return left;
    }
    List<Map<WatchedColumn, ColumnValue>> rows = new ArrayList<>();
    for (Map<WatchedColumn, ColumnValue> first : left) {
      for (Map<WatchedColumn, ColumnValue> second : right) {
        Map<WatchedColumn, ColumnValue> both = new HashMap<>(second);
        both.putAll(first);
        rows.add(both);
      }
    }
    return rows;
  }

  /** Whether each alternative of one side fixes every column that the other side may fix. */
  private boolean fixesAllOf(
      List<Map<WatchedColumn, ColumnValue>> one, List<Map<WatchedColumn, ColumnValue>> other) {
    if (!context.mayWork(one.size() + other.size())) {
      return true;
    }
    Set<WatchedColumn> columns = new HashSet<>();
    other.forEach(row -> columns.addAll(row.keySet()));
    return one.stream().allMatch(row -> row.keySet().containsAll(columns));
  }

  private boolean fixesKeyPart(ValueTie tie, List<List<WatchedColumn>> keyed) {
    List<Integer> parts =
        keyed.stream().map(key -> key.indexOf(tie.column().column())).filter(i -> i >= 0).toList();
    return !parts.isEmpty() && (!tie.ignoresCase() || parts.stream().allMatch(this::isFolded));
  }

  private boolean isFolded(int part) {
    KeyShape shape = declaration.shape();
    KeyType type = shape.types().get(part);
    return type == KeyType.FOLDED_TEXT
        || ((type.isCollated() || type == KeyType.ANY)
            && declaration.cache().folded().contains(shape.names().get(part)));
  }

  private boolean isLoaded(List<WatchedColumn> key, Map<WatchedColumn, ColumnValue> row) {
    List<String> parts = new ArrayList<>();
    for (WatchedColumn column : key) {
      ColumnValue value = row.get(column);
      if (value == null) {
        return false;
      }
      parts.add(value.spelled());
    }
    return canonical(parts).filter(keys::contains).isPresent();
  }

  /** Returns nothing unless equal values of each column give the same part of the key. */
  private List<WatchedColumn> keyColumns(TableOccurrence table, TableDependency dependency) {
    List<String> names = declared.keyColumns(dependency);
    List<KeyType> types = declaration.shape().types();
    List<WatchedColumn> key = new ArrayList<>();
    for (int part = 0; part < names.size() && names.size() == types.size(); part++) {
      BoundColumn column = table.column(context.columnKey(names.get(part)));
      if (column == null || !fits(column.column().type(), types.get(part))) {
        return List.of();
      }
      key.add(column.column());
    }
    return key;
  }

  private static boolean fits(@Nullable KeyType column, KeyType part) {
    return column == part
        || part == KeyType.ANY
        || (column == KeyType.TEXT && part == KeyType.FOLDED_TEXT)
        || (isNumber(column) && isNumber(part));
  }

  private static boolean isNumber(@Nullable KeyType type) {
    return type == KeyType.INTEGER || type == KeyType.NUMERIC;
  }

  /** Returns a column that the statement may read, and whose updates the dependency ignores. */
  private Optional<String> missingColumn(TableOccurrence table, TableDependency dependency) {
    if (dependency.columns().isEmpty()) {
      return Optional.empty();
    }
    List<String> noticed = new ArrayList<>(dependency.columns());
    noticed.addAll(declared.keyColumns(dependency));
    if (dependency.key() instanceof ViaMapping via) {
      noticed.addAll(via.query().parameters());
    }
    noticed.replaceAll(context::columnKey);
    return table.columnsRead().stream()
        .flatMap(read -> table.expand(read).stream())
        .filter(read -> !noticed.contains(context.columnKey(read)))
        .findFirst();
  }

  private Optional<List<String>> canonical(List<?> key) {
    try {
      return Optional.of(declaration.shape().canonical(key));
    } catch (IllegalArgumentException notAKey) {
      return Optional.empty();
    }
  }
}
