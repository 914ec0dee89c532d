package dev.freshet.client.internal.analysis;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.WatchedColumn;
import dev.freshet.core.watch.WatchedColumn.IndexKind;
import dev.freshet.core.watch.WatchedColumn.Tagging;
import dev.freshet.core.watch.WatchedRelation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A declared cache's dependencies, by the names under which a statement finds their tables. */
final class DeclaredTables {
  private final AnalysisContext context;
  private final @Nullable LoadDeclaration declaration;

  DeclaredTables(AnalysisContext context) {
    this.context = context;
    this.declaration = context.scope().declaration();
  }

  /** Returns nothing in an observed cache. */
  List<TableDependency> dependenciesOn(TableName table) {
    return declaration == null
        ? List.of()
        : declaration.cache().dependencies().stream()
            .filter(dependency -> table.equals(qualified(dependency.table())))
            .toList();
  }

  /** Returns the columns that hold the key's parts; empty if the dependency names none. */
  List<String> keyColumns(TableDependency dependency) {
    if (dependency.key() instanceof TableDependency.KeyColumns columns) {
      return columns.names();
    }
    return dependency.key() instanceof TableDependency.PrimaryKey
        ? requireNonNull(declaration).shape().names()
        : List.of();
  }

  /**
   * Returns a table's columns by their {@linkplain AnalysisContext#columnKey keys}: those in the
   * catalog, and those that the declaration names, which {@code check} has found to exist.
   */
  Map<String, WatchedColumn> knownColumns(WatchedRelation table) {
    Map<String, WatchedColumn> columns = new HashMap<>();
    table.columns().forEach(column -> columns.put(context.columnKey(column.name()), column));
    for (TableDependency dependency : dependenciesOn(table.name())) {
      List<KeyType> types = requireNonNull(declaration).shape().types();
      List<String> key = keyColumns(dependency);
      for (int part = 0; part < key.size() && part < types.size(); part++) {
        columns.merge(
            context.columnKey(key.get(part)),
            untagged(key.get(part), types.get(part)),
            (known, declared) -> known.type() == null ? declared : known);
      }
      for (String name : dependency.columns()) {
        columns.putIfAbsent(context.columnKey(name), untagged(name, null));
      }
    }
    return columns;
  }

  private static WatchedColumn untagged(String name, @Nullable KeyType type) {
    return new WatchedColumn(name, type, "", Tagging.NONE, IndexKind.NONE);
  }

  private TableName qualified(TableName table) {
    List<String> path = context.scope().searchPath();
    String schema = table.schema();
    if (schema == null) {
      schema = context.isPostgres() ? TableName.DEFAULT_SCHEMA : path.isEmpty() ? "" : path.get(0);
    }
    return new TableName(context.tableKey(schema), context.tableKey(table.table()));
  }
}
