package dev.freshet.cdc.postgres;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Spelling;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Looks each table up once, however many caches depend on it. */
final class Tables {
  private final Sql sql;
  private final Map<TableName, List<Relation>> trees = new HashMap<>();

  Tables(Sql sql) {
    this.sql = sql;
  }

  /** See {@link Relation#tree}. */
  List<Relation> tree(TableName table) throws SQLException {
    TableName name = table.qualified();
    List<Relation> tree = trees.get(name);
    if (tree == null) {
      tree = Relation.tree(sql, name);
      trees.put(name, tree);
    }
    return tree;
  }

  /** Returns those of these tables that a cache does not depend on. */
  List<TableName> undeclared(List<TableName> read, CacheSettings cache) throws SQLException {
    Set<TableName> declared = new HashSet<>();
    for (Dependency dependency : cache.dependencies()) {
      tree(dependency.table()).forEach(relation -> declared.add(relation.name()));
    }
    return read.stream().filter(table -> !declared.contains(table)).toList();
  }

  ViaQuery describe(Dependency.Via via, Relation table, List<String> key) throws SQLException {
    return ViaQuery.describe(sql, via, table, key);
  }

  String suggest(TableName missing) throws SQLException {
    List<TableName> all = Relation.userTables(sql);
    List<TableName> elsewhere =
        all.stream().filter(other -> other.table().equalsIgnoreCase(missing.table())).toList();
    return Spelling.suggest(
        missing.toString(),
        (elsewhere.isEmpty() ? all : elsewhere).stream().map(TableName::toString).toList());
  }

  TableRules rules() throws SQLException {
    return new TableRules(sql.majorVersion());
  }
}
