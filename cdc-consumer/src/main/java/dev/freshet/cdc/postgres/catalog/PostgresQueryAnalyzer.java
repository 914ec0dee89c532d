package dev.freshet.cdc.postgres.catalog;

import dev.freshet.cdc.check.QueryAnalysis;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableName;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Has the server parse and plan a query. The resulting {@link QueryAnalysis} includes the tables of
 * functions that the planner inlines.
 */
final class PostgresQueryAnalyzer {
  static final String NO_PRIVILEGE = "42501";

  /**
   * Lists the relations that this transaction has locked. Parsing and planning lock every relation
   * that they touch until the transaction ends, so these are the relations that the query reads.
   */
  private static final String LOCKED =
      """
      select distinct n.nspname, c.relname, case c.relkind when 'v' then pg_get_viewdef(c.oid) end
      from pg_locks l join pg_class c on c.oid = l.relation join pg_namespace n on n.oid = c.relnamespace
      where l.pid = pg_backend_pid() and c.relkind = any (?::text[]::"char"[]) and n.nspname <> 'pg_catalog'
      order by 1, 2\
      """;

  private PostgresQueryAnalyzer() {}

  static QueryAnalysis analyze(SqlConnection sql, NamedParameterQuery query) throws SQLException {
    return analyze(sql, query.sql(), query.sql(i -> "$" + (i + 1)), query.parameters().size());
  }

  /**
   * Analyzes a query that is given in two forms: with {@code ?} for its parameters, and with {@code
   * $1}, {@code $2} and so on.
   */
  static QueryAnalysis analyze(SqlConnection sql, String forJdbc, String forServer, int parameters)
      throws SQLException {
    sql.execute("begin");
    try {
      List<String> labels = labels(sql, forJdbc);
      Optional<String> plan = plan(sql, forServer, parameters);
      return new QueryAnalysis(
          labels,
          sql.list(LOCKED, row -> new TableName(row.getString(1), row.getString(2)), "{r,p,m,f,S}"),
          sql.list(LOCKED, row -> row.getString(3), "{v}"),
          plan);
    } finally {
      sql.execute("rollback");
      if (sql.test(
          "select exists (select from pg_prepared_statements where name = 'freshet_reading')")) {
        sql.execute("deallocate freshet_reading");
      }
    }
  }

  private static List<String> labels(SqlConnection sql, String query) throws SQLException {
    try (PreparedStatement statement = sql.connection().prepareStatement(query)) {
      ResultSetMetaData columns = statement.getMetaData();
      if (columns == null) {
        throw new SQLException("it returns no rows; write a SELECT");
      }
      return SqlConnection.labels(columns);
    }
  }

  /**
   * Returns the query's plan; empty if a privilege is missing. The connection forces generic plans,
   * so the NULL arguments do not let the planner drop parts of the query.
   */
  private static Optional<String> plan(SqlConnection sql, String query, int parameters)
      throws SQLException {
    sql.execute("savepoint parsed");
    try (PreparedStatement prepare =
        sql.connection().prepareStatement("prepare freshet_reading as " + query)) {
      prepare.execute();
      String nulls =
          parameters == 0
              ? ""
              : "(" + String.join(", ", Collections.nCopies(parameters, "null")) + ")";
      return Optional.of(
          String.join(
              "\n",
              sql.list(
                  "explain (verbose, costs off) execute freshet_reading" + nulls,
                  row -> row.getString(1))));
    } catch (SQLException e) {
      if (!NO_PRIVILEGE.equals(e.getSQLState())) {
        throw e;
      }
      sql.execute("rollback to parsed");
      return Optional.empty();
    }
  }
}
