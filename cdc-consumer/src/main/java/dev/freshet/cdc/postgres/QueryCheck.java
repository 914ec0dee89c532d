package dev.freshet.cdc.postgres;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.freshet.cdc.database.Finding;
import dev.freshet.core.Failures;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Has the server plan a cache's query, without running it, and compares it with the declaration.
 */
final class QueryCheck {
  /**
   * A parameter's type, a function's overload and the rights of the reader are settled by a load.
   */
  private static final Set<String> UNDECIDED = Set.of("42P18", "42725", Reading.NO_PRIVILEGE);

  /** Functions in C come from extensions, and hardly any reads a table. */
  private static final String OPAQUE_FUNCTIONS =
      """
      select distinct p.proname
      from pg_proc p join pg_language l on l.oid = p.prolang join pg_namespace n on n.oid = p.pronamespace
      where p.proname = any (?::name[]) and l.lanname not in ('c', 'internal')
        and n.nspname not in ('pg_catalog', 'information_schema')
      order by 1\
      """;

  private final Sql sql;
  private final Tables tables;
  private final CacheSettings cache;
  private final Findings findings;

  QueryCheck(Sql sql, Tables tables, CacheSettings cache) {
    this.sql = sql;
    this.tables = tables;
    this.cache = cache;
    this.findings = new Findings(cache);
  }

  List<Finding> findings() throws SQLException {
    List<Query> queries = new ArrayList<>();
    if (cache.origin() instanceof Origin.Rows rows) {
      check(rows.query());
      queries.add(rows.query());
    }
    for (Dependency dependency : cache.dependencies()) {
      if (dependency.key() instanceof Dependency.Via via) {
        queries.add(via.query());
      }
    }
    checkColumns(
        queries.stream().flatMap(query -> QueryText.names(query).stream()).collect(toSet()));
    return findings.all();
  }

  private void check(Query query) throws SQLException {
    checkComparisons(query);
    Reading reading;
    try {
      reading = Reading.of(sql, query);
    } catch (SQLException e) {
      if (UNDECIDED.contains(String.valueOf(e.getSQLState()))) {
        findings.warning(
            "The query cannot be checked: " + Failures.describe(e),
            "Give each parameter a type, as in :id::int, and Freshet's user the right to read.");
      } else {
        findings.problem("The query is refused: " + Failures.describe(e), "Correct `query`.");
      }
      return;
    }
    for (TableName table : tables.undeclared(reading.tables(), cache)) {
      findings.problem(
          "The query reads " + table + ", which depends-on lacks.",
          "Add `- {table: " + table + "}`, with a `key` or `via` if a row leads to one.");
    }
    QueryText.clock(query, reading)
        .ifPresent(
            clock ->
                findings.problem(
                    "The query reads the clock with "
                        + clock
                        + ", so its result changes when no row does.",
                    "Pass the time, rounded, as an argument in `vary`, or filter the rows in the"
                        + " application."));
    Object calls = QueryText.calls(query, reading).toArray(String[]::new);
    for (String function : sql.list(OPAQUE_FUNCTIONS, row -> row.getString(1), calls)) {
      findings.warning(
          "The query calls "
              + function
              + "(), which may read a table that cannot be seen from here.",
          "Make sure that depends-on lists every table that it reads.");
    }
    Set<String> labels = new HashSet<>();
    reading.labels().stream()
        .filter(label -> !labels.add(label))
        .findFirst()
        .ifPresent(
            label ->
                findings.warning(
                    "The query returns several columns named '%s'. The second is stored as '%s_2'."
                        .formatted(label, label),
                    "To choose the names, use AS."));
  }

  /** Where every change flushes, it does not matter how the key is used. */
  private void checkComparisons(Query query) {
    if (cache.dependencies().stream().allMatch(each -> each.key() instanceof Dependency.NoKey)) {
      return;
    }
    for (String part : cache.key()) {
      if (!QueryText.comparesPlainly(query, part, cache.folded().contains(part))) {
        findings.warning(
            "The query uses :"
                + part
                + " otherwise than as `column = :"
                + part
                + "`, so a changed row may not name every key that finds it.",
            "For lower(), set `fold: lower`. For an argument that is no column, use `vary`.");
      }
    }
  }

  private void checkColumns(Set<String> mentioned) throws SQLException {
    ListMultimap<TableName, Dependency> byTable =
        Multimaps.index(cache.dependencies(), each -> each.table().qualified());
    for (Map.Entry<TableName, Collection<Dependency>> table : byTable.asMap().entrySet()) {
      if (table.getValue().stream().anyMatch(each -> each.columns().isEmpty())) {
        continue;
      }
      List<String> unlisted =
          tables.tree(table.getKey()).stream()
              .limit(1)
              .flatMap(root -> root.columnNames().stream())
              .filter(mentioned::contains)
              .filter(
                  column ->
                      table.getValue().stream()
                          .noneMatch(each -> RouteCheck.watched(each).contains(column)))
              .toList();
      if (!unlisted.isEmpty()) {
        findings.warning(
            "A query names " + unlisted + ", which `columns` of " + table.getKey() + " lacks.",
            "Add those that it reads from that table, or their updates are ignored.");
      }
    }
  }
}
