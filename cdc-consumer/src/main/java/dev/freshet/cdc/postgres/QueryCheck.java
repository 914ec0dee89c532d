package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.Finding;
import dev.freshet.core.Failures;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.TableName;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Has the server parse a cache's query, without running it, and compares it with the declaration.
 */
record QueryCheck(Sql sql, Tables tables, CacheSettings cache) {
  /**
   * A parameter's type, a function's overload and the rights of the reader are settled by a load.
   */
  private static final Set<String> UNDECIDED = Set.of("42P18", "42725", "42501");

  /**
   * Parsing locks every table that a query names, also behind views, until the transaction ends.
   */
  private static final String LOCKED =
      """
      select distinct n.nspname, c.relname
      from pg_locks l join pg_class c on c.oid = l.relation join pg_namespace n on n.oid = c.relnamespace
      where l.pid = pg_backend_pid() and c.relkind in ('r', 'p', 'm', 'f') and n.nspname <> 'pg_catalog'
      order by 1, 2\
      """;

  List<Finding> findings() throws SQLException {
    if (!(cache.origin() instanceof Origin.Rows rows)) {
      return List.of();
    }
    sql.execute("begin");
    try (PreparedStatement statement = sql.connection().prepareStatement(rows.query().sql())) {
      ResultSetMetaData columns = statement.getMetaData();
      if (columns == null) {
        return List.of(Finding.problem(subject(), "The query returns no rows.", "Write a SELECT."));
      }
      return Stream.concat(undeclaredTables(), repeatedLabel(columns).stream()).toList();
    } catch (SQLException e) {
      return UNDECIDED.contains(String.valueOf(e.getSQLState()))
          ? List.of()
          : List.of(
              Finding.problem(
                  subject(), "The query is refused: " + Failures.describe(e), "Correct `query`."));
    } finally {
      sql.execute("rollback");
    }
  }

  private Stream<Finding> undeclaredTables() throws SQLException {
    List<TableName> read =
        sql.list(LOCKED, row -> new TableName(row.getString(1), row.getString(2)));
    Set<TableName> declared = new HashSet<>();
    for (Dependency dependency : cache.dependencies()) {
      tables.tree(dependency.table()).forEach(relation -> declared.add(relation.name()));
    }
    return read.stream()
        .filter(table -> !declared.contains(table))
        .map(
            table ->
                Finding.problem(
                    subject(),
                    "The query reads " + table + ", which depends-on lacks.",
                    "Add `- {table: " + table + "}`, with a `key` if its columns hold one."));
  }

  private Optional<Finding> repeatedLabel(ResultSetMetaData columns) throws SQLException {
    Set<String> labels = new HashSet<>();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      String label = columns.getColumnLabel(i);
      if (!labels.add(label)) {
        String text =
            "The query returns several columns named '%s'. The second is stored as '%s_2'."
                .formatted(label, label);
        return Optional.of(Finding.warning(subject(), text, "To choose the names, use AS."));
      }
    }
    return Optional.empty();
  }

  private String subject() {
    return "cache " + cache.name();
  }
}
