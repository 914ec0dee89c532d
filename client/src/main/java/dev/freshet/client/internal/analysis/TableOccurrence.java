package dev.freshet.client.internal.analysis;

import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.WatchedColumn;
import dev.freshet.core.watch.WatchedRelation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One place at which a statement reads a table, with what the analysis learns about it.
 *
 * <p>Narrowing rests on one fact. If a row fails one of the occurrence's {@link #conditions}, then
 * hiding the row from this occurrence does not change the statement's result, whatever the other
 * tables hold. So occurrences can be narrowed one after the other, and each step may assume that
 * the rows which earlier steps have hidden are gone.
 */
final class TableOccurrence {
  /** Stands for all columns among the {@link #columnsRead}. */
  static final String ALL_COLUMNS = "*";

  /** A column of one occurrence. */
  record BoundColumn(TableOccurrence table, WatchedColumn column) {
    /** Whether equal values of the two columns have the same canonical text. */
    boolean comparesLike(BoundColumn other) {
      return column.type() != null
          && column.type() == other.column.type()
          && column.collation().equals(other.column.collation());
    }
  }

  private final WatchedRelation relation;
  private final Map<String, WatchedColumn> knownColumns;
  private final BooleanSupplier surelyReadable;
  private final List<RowCondition> conditions = new ArrayList<>();
  private final Map<WatchedColumn, Set<ColumnValue>> constants = new HashMap<>();
  private final Set<String> columnsRead = new LinkedHashSet<>();

  TableOccurrence(
      WatchedRelation relation,
      Map<String, WatchedColumn> knownColumns,
      BooleanSupplier surelyReadable) {
    this.relation = relation;
    this.knownColumns = knownColumns;
    this.surelyReadable = surelyReadable;
  }

  TableName name() {
    return relation.name();
  }

  WatchedRelation.RelationKind kind() {
    return relation.kind();
  }

  /** Returns a column by its {@linkplain AnalysisContext#columnKey key}; null if not known. */
  @Nullable BoundColumn column(String key) {
    WatchedColumn column = knownColumns.get(key);
    return column == null ? null : new BoundColumn(this, column);
  }

  boolean knowsAllColumns() {
    return !relation.columns().isEmpty();
  }

  /** Whether the statement would fail if the session could not read the columns that it names. */
  boolean isSurelyReadable() {
    return surelyReadable.getAsBoolean();
  }

  /** The conditions of WHERE, and of each join that does not preserve this occurrence's side. */
  List<RowCondition> conditions() {
    return conditions;
  }

  /** For some columns, values of which every row that matters has one, in any state of the data. */
  Map<WatchedColumn, Set<ColumnValue>> constants() {
    return constants;
  }

  /** The keys of the columns that the statement may read. Only a declared cache gathers them. */
  Set<String> columnsRead() {
    return columnsRead;
  }

  /** Returns the names that an element of {@link #columnsRead} stands for, as far as known. */
  List<String> expand(String read) {
    return read.equals(ALL_COLUMNS) && knowsAllColumns()
        ? relation.columns().stream().map(WatchedColumn::name).toList()
        : List.of(read);
  }
}
