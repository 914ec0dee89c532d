package dev.freshet.cdc.mysql.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.check.CatalogTable;
import dev.freshet.cdc.check.QueryAnalysis;
import dev.freshet.cdc.check.StoredRoutine;
import dev.freshet.cdc.check.TableCatalog;
import dev.freshet.cdc.check.ViaQuery;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.SqlDialect;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The {@link TableCatalog} for MySQL and MariaDB. It shows only the tables on which the user has a
 * privilege.
 */
public final class MySqlTableCatalog implements TableCatalog {
  private final SqlConnection sql;
  private final MySqlTableNaming names;
  private final Map<TableName, Optional<TableDefinition>> known = new HashMap<>();

  public MySqlTableCatalog(SqlConnection sql, MySqlTableNaming names) {
    this.sql = sql;
    this.names = names;
  }

  Optional<TableDefinition> definition(TableName table) throws SQLException {
    TableName name = names.resolve(table);
    if (!known.containsKey(name)) {
      known.put(name, TableDefinition.read(sql, names, name));
    }
    return requireNonNull(known.get(name));
  }

  /**
   * Returns those of the given tables that exist, and all tables whose changes may cascade into
   * them.
   */
  public List<TableDefinition> withAncestors(List<TableName> tables) throws SQLException {
    Set<TableDefinition> found = new LinkedHashSet<>();
    for (Deque<TableName> next = new ArrayDeque<>(tables); !next.isEmpty(); ) {
      definition(next.pop())
          .filter(found::add)
          .ifPresent(table -> table.cascades().forEach(key -> next.add(key.parent())));
    }
    return List.copyOf(found);
  }

  /** Whether {@link #withAncestors} can answer for a table without asking the server. */
  boolean knowsWithAncestors(TableName table) {
    Set<TableName> seen = new HashSet<>();
    for (Deque<TableName> next = new ArrayDeque<>(List.of(table)); !next.isEmpty(); ) {
      TableName name = next.pop();
      if (!known.containsKey(name)) {
        return false;
      } else if (seen.add(name)) {
        requireNonNull(known.get(name))
            .ifPresent(found -> found.cascades().forEach(key -> next.add(key.parent())));
      }
    }
    return true;
  }

  /** Forgets some tables, and their children, whose foreign keys follow a parent's renames. */
  void forget(Predicate<TableName> which) {
    known
        .entrySet()
        .removeIf(
            each ->
                which.test(each.getKey())
                    || each.getValue().stream()
                        .flatMap(table -> table.cascades().stream())
                        .map(ForeignKey::parent)
                        .anyMatch(which));
  }

  /** Forgets that some tables were not found, because a privilege may have been granted since. */
  void forgetMissing() {
    known.values().removeIf(Optional::isEmpty);
  }

  /** Reads a table again, and returns whether it differs from what was known. */
  boolean reread(TableName table) throws SQLException {
    Optional<TableDefinition> now = TableDefinition.read(sql, names, table);
    return !now.equals(known.put(table, now));
  }

  String account() throws SQLException {
    return MySqlPrivileges.account(sql);
  }

  @Override
  public Optional<MySqlTable> find(TableName name) throws SQLException {
    return definition(name).map(definition -> new MySqlTable(definition, this));
  }

  /** Leaves out the beat tables of all deployments. */
  @Override
  public List<TableName> all() throws SQLException {
    return sql.list(
        "select table_name from information_schema.tables where table_schema = database() and"
            + " table_type in ('BASE TABLE', 'SYSTEM VERSIONED') and right(table_name, 8) <>"
            + " '_freshet' order by 1",
        row -> new TableName(null, row.getString(1)));
  }

  @Override
  public QueryAnalysis analyze(NamedParameterQuery query) throws SQLException {
    return new MySqlQueryAnalyzer(sql, this).analyze(query);
  }

  @Override
  public ViaQuery describe(
      TableDependency.ViaMapping via, CatalogTable table, List<String> cacheKey)
      throws SQLException {
    List<TableName> reads = analyze(via.query()).tables();
    return MySqlViaQuery.describe(sql, via, table, cacheKey, reads);
  }

  @Override
  public List<String> opaqueFunctions(List<String> called) throws SQLException {
    return functionNames(sql).stream()
        .filter(function -> called.stream().anyMatch(function::equalsIgnoreCase))
        .toList();
  }

  /** Returns the names of the stored functions of all databases, in lower case. */
  static List<String> functionNames(SqlConnection sql) throws SQLException {
    return sql.list(
        "select distinct lower(routine_name) from information_schema.routines where"
            + " routine_type = 'FUNCTION' and routine_schema <> 'sys' order by 1",
        row -> row.getString(1));
  }

  /** Leaves out the bodies that Freshet's user may not see. */
  @Override
  public List<StoredRoutine> routines(List<String> called, Set<String> words) throws SQLException {
    List<String> text =
        List.of(
            Stream.concat(called.stream(), words.stream())
                .map(SqlDialect.MYSQL::quote)
                .collect(joining(" ")));
    return StoredObjectFinder.read(sql, names.database(), text).usedBy(text).stream()
        .filter(each -> !each.isView() && !each.definition().isEmpty())
        .filter(each -> called.stream().anyMatch(each.name()::equalsIgnoreCase))
        .map(
            each ->
                new StoredRoutine(
                    each.definition(), List.of(SqlDialect.MYSQL.quote(each.schema()))))
        .toList();
  }

  @Override
  public boolean isPermissionDenied(SQLException refusal) {
    return MySqlPrivileges.isPermissionDenied(refusal);
  }

  @Override
  public boolean isInconclusive(SQLException refusal) {
    return isPermissionDenied(refusal);
  }

  /** Returns false, because the column's collation already ignores case. */
  @Override
  public boolean foldsByFunction() {
    return false;
  }
}
