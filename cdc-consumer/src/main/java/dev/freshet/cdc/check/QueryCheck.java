package dev.freshet.cdc.check;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.Failures;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Has the server parse a cache's queries, without running them, and compares them with the
 * declaration.
 */
final class QueryCheck {
  private final Tables tables;
  private final CacheSettings cache;
  private final Findings findings;

  /** Every name that a query uses or returns, in lower case. */
  private final Set<String> mentioned = new HashSet<>();

  QueryCheck(Tables tables, CacheSettings cache) {
    this.tables = tables;
    this.cache = cache;
    this.findings = new Findings(cache);
  }

  List<Finding> findings() throws SQLException {
    if (cache.origin() instanceof Origin.Rows rows) {
      mentioned.addAll(QueryText.names(rows.query()));
      check(rows.query());
    }
    for (Dependency dependency : cache.dependencies()) {
      if (dependency.key() instanceof Dependency.Via via) {
        mentioned.addAll(QueryText.names(via.query()));
        checkVia("The `via` query of " + dependency.table(), via.query());
      }
    }
    checkColumns();
    return findings.all();
  }

  private void check(Query query) throws SQLException {
    checkComparisons(query);
    Reading reading;
    try {
      reading = tables.read(query);
    } catch (SQLException e) {
      if (tables.isUndecided(e)) {
        findings.warning(
            "The query cannot be checked: " + Failures.describe(e),
            tables.isDenial(e)
                ? "Give Freshet's user the right to read."
                : "Give each parameter a type, as in :id::int.");
        checkQueryInputs(query, Reading.UNKNOWN);
      } else {
        findings.problem("The query is refused: " + Failures.describe(e), "Correct `query`.");
      }
      return;
    }
    checkQueryInputs(query, reading);
    if (reading.views().isEmpty() && !mentioned.contains("natural")) {
      cache.dependencies().forEach(dependency -> checkKey(query, dependency));
    }
    if (QueryText.selectsAll(query)) {
      reading.labels().forEach(label -> mentioned.add(lower(label)));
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

  /** {@link RouteCheck} reports a refusal, and the tables that the server says it reads. */
  private void checkVia(String subject, Query query) throws SQLException {
    // A rule is best effort, and may well spare the keys that have expired.
    if (cache.origin() instanceof Origin.Foreign) {
      return;
    }
    Reading direct = tables.resolvingAsVia(cache, () -> readOrUnknown(query));
    checkInputs(
        subject,
        query,
        () -> tables.resolvingAsVia(cache, () -> IndirectReads.of(tables, query, direct)),
        direct.tables());
  }

  private Reading readOrUnknown(Query query) {
    try {
      return tables.read(query);
    } catch (SQLException e) {
      return Reading.UNKNOWN;
    }
  }

  private void checkQueryInputs(Query query, Reading direct) throws SQLException {
    checkInputs("The query", query, () -> IndirectReads.of(tables, query, direct), List.of());
  }

  private void checkInputs(
      String subject, Query query, Sql.Work<Reading> search, List<TableName> reported)
      throws SQLException {
    Reading reading;
    try {
      reading = search.run();
    } catch (SQLException e) {
      findings.problem(
          subject + " reads something that cannot be checked: " + Failures.describe(e),
          "If a migration holds a lock, wait for it to end.");
      return;
    }
    for (TableName table : tables.undeclared(reading.tables(), cache)) {
      if (!reported.contains(table)) {
        findings.problem(
            subject + " reads " + table + ", which depends-on lacks.",
            "Add `- {table: " + table + "}`, with a `key` or `via` if a row leads to one.");
      }
    }
    QueryText.clock(query, reading)
        .ifPresent(
            clock ->
                findings.problem(
                    subject
                        + " reads the clock with "
                        + clock
                        + ", so its result changes when no row does.",
                    "Pass the time, rounded, as an argument in `vary`, or filter the rows in the"
                        + " application."));
    QueryText.unloggedInput(query, reading)
        .ifPresent(
            input ->
                findings.problem(
                    subject + " uses " + input + ", whose result is not made of any table's rows.",
                    "Read it in the application, outside the cache."));
    for (String function : tables.opaqueFunctions(QueryText.calls(query, reading))) {
      findings.warning(
          subject
              + " calls "
              + function
              + "(), which may read a table that cannot be seen from here.",
          "Make sure that depends-on lists every table that it reads.");
    }
  }

  /** Where every change flushes, it does not matter how the key is used. */
  private void checkComparisons(Query query) {
    if (cache.dependencies().stream().allMatch(each -> each.key() instanceof Dependency.NoKey)) {
      return;
    }
    for (String part : cache.key()) {
      boolean lowered = cache.folded().contains(part) && tables.foldsByFunction();
      if (QueryText.comparesPlainly(query, part, lowered)) {
        continue;
      }
      if (lowered) {
        findings.warning(
            "The query uses :%s otherwise than as `lower(column) = lower(:%1$s)`, so it may not find the rows that its key names."
                .formatted(part),
            "Compare it so, unless the column is citext.");
      } else {
        findings.warning(
            "The query uses :%s otherwise than as `column = :%1$s`, so a changed row may not name every key that finds it."
                .formatted(part),
            "For lower(), set `fold: lower`. For an argument that is no column, use `vary`.");
      }
    }
  }

  private void checkKey(Query query, Dependency dependency) {
    if (!(dependency.key() instanceof Dependency.Columns key)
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
    if (listed == 1 && QueryText.readsOf(query, dependency.table()) > 1) {
      findings.warning(
          "The query reads "
              + dependency.table()
              + " more than once, and depends-on has one way from its rows to keys.",
          "Unless all those rows hold the key, list the table again, with `via`.");
    }
  }

  private void checkColumns() throws SQLException {
    ListMultimap<TableName, Dependency> byTable = ArrayListMultimap.create();
    for (Dependency dependency : cache.dependencies()) {
      tables.find(dependency.table()).ifPresent(table -> byTable.put(table.name(), dependency));
    }
    for (Map.Entry<TableName, Collection<Dependency>> table : byTable.asMap().entrySet()) {
      if (table.getValue().stream().anyMatch(each -> each.columns().isEmpty())) {
        continue;
      }
      List<String> unlisted =
          tables.find(table.getKey()).orElseThrow().columnNames().stream()
              .filter(column -> mentioned.contains(lower(column)))
              .filter(
                  column ->
                      table.getValue().stream()
                          .flatMap(each -> RouteCheck.watched(each).stream())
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
