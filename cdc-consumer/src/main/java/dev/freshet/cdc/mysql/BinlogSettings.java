package dev.freshet.cdc.mysql;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Sql;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The server's settings without which the binlog hides changes, or the {@link Fence} is unsound.
 */
final class BinlogSettings {
  private record Wanted(String name, String value, String otherwise) {}

  /** A server need not have each of them. */
  private static final List<Wanted> WANTED =
      List.of(
          new Wanted("log_bin", "ON", "there is no binlog"),
          new Wanted("binlog_format", "ROW", "the binlog need not show rows"),
          new Wanted("binlog_row_image", "FULL", "the binlog omits columns"),
          new Wanted("binlog_row_value_options", "", "Debezium ignores some updates of JSON"),
          new Wanted("log_bin_compress", "OFF", "Debezium ignores large changes"),
          new Wanted("binlog_order_commits", "ON", "there is no telling when a commit is visible"),
          new Wanted("wsrep_on", "OFF", "other nodes commit what this one has yet to see"));

  private static final String QUERY =
      WANTED.stream()
          .map(Wanted::name)
          .collect(joining("', '", "show global variables where variable_name in ('", "')"));

  private BinlogSettings() {}

  /** SET GLOBAL would not reach the connections that are open, so the fix is a restart. */
  static List<Finding> problems(Sql sql) throws SQLException {
    Map<String, String> actual =
        ImmutableMap.copyOf(
            sql.list(
                QUERY, row -> Map.entry(row.getString(1), Strings.nullToEmpty(row.getString(2)))));
    return WANTED.stream()
        .filter(
            wanted -> !actual.getOrDefault(wanted.name(), wanted.value()).equals(wanted.value()))
        .map(
            wanted ->
                Finding.problem(
                    "database",
                    "%s is %s, so %s."
                        .formatted(wanted.name(), actual.get(wanted.name()), wanted.otherwise()),
                    "Under [mysqld] in the server's settings, set %s, and restart it."
                        .formatted(
                            wanted.name().equals("log_bin")
                                ? "log_bin = binlog"
                                : wanted.name() + " = '" + wanted.value() + "'")))
        .toList();
  }

  /**
   * Takes the databases whose changes must be logged. A user who may not ask is told so elsewhere.
   */
  static List<Finding> ofFilters(Sql sql, Set<String> databases) throws SQLException {
    DatabaseMetaData server = sql.connection().getMetaData();
    boolean renamed =
        Flavor.ofVersion(sql.text("select version()")) == Flavor.MYSQL
            && (server.getDatabaseMajorVersion() > 8 || server.getDatabaseMinorVersion() >= 2);
    String status = renamed ? "show binary log status" : "show master status";
    Splitter names = Splitter.on(',').omitEmptyStrings();
    boolean filtered =
        ServerCheck.mayRun(sql, status)
            && sql.first(
                    status,
                    row -> {
                      List<String> only = names.splitToList(row.getString("Binlog_Do_DB"));
                      return only.isEmpty()
                          ? !Collections.disjoint(
                              names.splitToList(row.getString("Binlog_Ignore_DB")), databases)
                          : !only.containsAll(databases);
                    })
                .orElse(false);
    return filtered
        ? List.of(
            Finding.problem(
                "database",
                "binlog_do_db or binlog_ignore_db keeps one of "
                    + databases
                    + " out of the binlog.",
                "Change that in the server's settings, and restart it."))
        : List.of();
  }
}
