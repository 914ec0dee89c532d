package dev.freshet.cdc.check;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.freshet.cdc.database.CheckFinding;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.Exceptions;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheSource;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Has the server parse a cache's queries, without running them, and compares what they read with
 * the cache's declaration.
 */
final class QueryCheck {
  private final TableCatalog tables;
  private final CacheSettings cache;
  private final CacheCheckFindings findings;

  /** Every name that a query uses or returns, in lower case. */
  private final Set<String> mentioned = new HashSet<>();

  QueryCheck(TableCatalog tables, CacheSettings cache) {
    this.tables = tables;
    this.cache = cache;
    this.findings = new CacheCheckFindings(cache);
  }

  List<CheckFinding> findings() throws SQLException {
    if (cache.source() instanceof CacheSource.QueryRows rows) {
      mentioned.addAll(QueryTextCheck.names(rows.query()));
      check(rows.query());
    }
    for (TableDependency dependency : cache.dependencies()) {
      if (dependency.key() instanceof TableDependency.ViaMapping via) {
        mentioned.addAll(QueryTextCheck.names(via.query()));
        checkVia("The `via` query of " + dependency.table(), via.query());
      }
    }
    checkColumns();
    return findings.all();
  }

  private void check(NamedParameterQuery query) throws SQLException {
    checkComparisons(query);
    QueryAnalysis analysis;
    try {
      analysis = tables.analyze(query);
    } catch (SQLException e) {
      if (tables.isInconclusive(e)) {
        findings.warning(
            "The query cannot be checked: " + Exceptions.describe(e),
            tables.isPermissionDenied(e)
                ? "Give Freshet's user the right to read."
                : "Give each parameter a type, as in :id::int.");
        checkQueryInputs(query, QueryAnalysis.UNKNOWN);
      } else {
        findings.problem("The query is refused: " + Exceptions.describe(e), "Correct `query`.");
      }
      return;
    }
    checkQueryInputs(query, analysis);
    if (analysis.views().isEmpty() && !mentioned.contains("natural")) {
      cache.dependencies().forEach(dependency -> checkKey(query, dependency));
    }
    if (QueryTextCheck.selectsAll(query)) {
      analysis.labels().forEach(label -> mentioned.add(lower(label)));
    }
    Set<String> labels = new HashSet<>();
    analysis.labels().stream()
        .filter(label -> !labels.add(label))
        .findFirst()
        .ifPresent(
            label ->
                findings.warning(
                    "The query returns several columns named '%s'. The second is stored as '%s_2'."
                        .formatted(label, label),
                    "To choose the names, use AS."));
  }

  /**
   * Checks the inputs of a {@code via} query. {@link InvalidationRouteCheck} already reports a
   * query that the server refuses, and undeclared tables that the query reads directly.
   */
  private void checkVia(String subject, NamedParameterQuery query) throws SQLException {
    // An evict rule is best effort, so its query may well use the clock to skip expired keys.
    if (cache.source() instanceof CacheSource.ExternalKeys) {
      return;
    }
    QueryAnalysis direct = tables.withViaNameResolution(cache, () -> analyzeOrUnknown(query));
    checkInputs(
        subject,
        query,
        () ->
            tables.withViaNameResolution(cache, () -> RoutineTableFinder.of(tables, query, direct)),
        direct.tables());
  }

  private QueryAnalysis analyzeOrUnknown(NamedParameterQuery query) {
    try {
      return tables.analyze(query);
    } catch (SQLException e) {
      return QueryAnalysis.UNKNOWN;
    }
  }

  private void checkQueryInputs(NamedParameterQuery query, QueryAnalysis direct)
      throws SQLException {
    checkInputs("The query", query, () -> RoutineTableFinder.of(tables, query, direct), List.of());
  }

  private void checkInputs(
      String subject,
      NamedParameterQuery query,
      SqlConnection.SqlWork<QueryAnalysis> search,
      List<TableName> reported)
      throws SQLException {
    QueryAnalysis analysis;
    try {
      analysis = search.run();
    } catch (SQLException e) {
      findings.problem(
          subject + " reads something that cannot be checked: " + Exceptions.describe(e),
          "If a migration holds a lock, wait for it to end.");
      return;
    }
    for (TableName table : tables.undeclared(analysis.tables(), cache)) {
      if (!reported.contains(table)) {
        findings.problem(
            subject + " reads " + table + ", which depends-on lacks.",
            "Add `- {table: " + table + "}`, with a `key` or `via` if a row leads to one.");
      }
    }
    QueryTextCheck.findClockRead(query, analysis)
        .ifPresent(
            clock ->
                findings.problem(
                    subject
                        + " reads the clock with "
                        + clock
                        + ", so its result changes when no row does.",
                    "Pass the time, rounded, as an argument in `vary`, or filter the rows in the"
                        + " application."));
    QueryTextCheck.findUnloggedInput(query, analysis)
        .ifPresent(
            input ->
                findings.problem(
                    subject
                        + " uses "
                        + input
                        + ", whose result does not come from any table's rows.",
                    "Read it in the application, outside the cache."));
    for (String function : tables.opaqueFunctions(QueryTextCheck.calls(query, analysis))) {
      findings.warning(
          subject
              + " calls "
              + function
              + "(), which may read a table that cannot be seen from here.",
          "Make sure that depends-on lists every table that it reads.");
    }
  }

  /**
   * Warns if the query compares a part of the key other than by plain equality. If every change
   * flushes the cache, the comparisons do not matter.
   */
  private void checkComparisons(NamedParameterQuery query) {
    if (cache.dependencies().stream()
        .allMatch(each -> each.key() instanceof TableDependency.NoKey)) {
      return;
    }
    for (String part : cache.key()) {
      boolean lowered = cache.folded().contains(part) && tables.foldsByFunction();
      if (QueryTextCheck.comparesPlainly(query, part, lowered)) {
        continue;
      }
      if (lowered) {
        findings.warning(
            "The query uses :%s otherwise than as `lower(column) = lower(:%1$s)`, so it may not find the rows that its key names."
                .formatted(part),
            "Compare it in that form, unless the column is citext.");
      } else {
        findings.warning(
            "The query uses :%s otherwise than as `column = :%1$s`, so a changed row may not name every key that finds it."
                .formatted(part),
            "For lower(), set `fold: lower`. For an argument that is no column, use `vary`.");
      }
    }
  }

  private void checkKey(NamedParameterQuery query, TableDependency dependency) {
    if (!(dependency.key() instanceof TableDependency.KeyColumns key)
        || key.names().isEmpty()
        || !mentioned.contains(lower(dependency.table().table()))) {
      return;
    }
    if (!key.names().stream().allMatch(column -> mentioned.contains(lower(column)))) {
      findings.warning(
          "The query does not name "
              + key.names()
              + ", which is the `key` of "
              + dependency.table()
              + ".",
          "Give the columns that the query compares with the cache's key.");
    }
    long listed =
        cache.dependencies().stream()
            .filter(each -> each.table().equals(dependency.table()))
            .count();
    if (listed == 1 && QueryTextCheck.countReadsOf(query, dependency.table()) > 1) {
      findings.warning(
          "The query reads "
              + dependency.table()
              + " more than once, and depends-on has one way from its rows to keys.",
          "Unless all those rows hold the key, list the table again, with `via`.");
    }
  }

  private void checkColumns() throws SQLException {
    ListMultimap<TableName, TableDependency> byTable = ArrayListMultimap.create();
    for (TableDependency dependency : cache.dependencies()) {
      tables.find(dependency.table()).ifPresent(table -> byTable.put(table.name(), dependency));
    }
    for (Map.Entry<TableName, Collection<TableDependency>> table : byTable.asMap().entrySet()) {
      if (table.getValue().stream().anyMatch(each -> each.columns().isEmpty())) {
        continue;
      }
      List<String> unlisted =
          tables.find(table.getKey()).orElseThrow().columnNames().stream()
              .filter(column -> mentioned.contains(lower(column)))
              .filter(
                  column ->
                      table.getValue().stream()
                          .flatMap(each -> InvalidationRouteCheck.watched(each).stream())
                          .noneMatch(column::equalsIgnoreCase))
              .toList();
      if (!unlisted.isEmpty()) {
        findings.warning(
            "A query names " + unlisted + ", which `columns` of " + table.getKey() + " lacks.",
            "Add those that it reads from that table, or their updates are ignored.");
      }
    }
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
