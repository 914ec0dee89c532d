package dev.freshet.cdc.mysql.catalog;

import static java.util.Objects.requireNonNull;

import dev.freshet.cdc.check.QueryAnalysis;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Has the server parse a query, and finds the tables that the query reads.
 *
 * <p>A query plan is no help: it names only aliases, and omits tables that the optimizer has
 * already read. So each word that is also a table's name is replaced, one at a time, with a name
 * that does not exist. If the server then reports a missing table, the word referred to the table.
 */
record MySqlQueryAnalyzer(SqlConnection sql, MySqlTableCatalog tables) {
  private static final String NAME = "([\\w$]++|`(?:[^`]|``)++`)";
  private static final Pattern CANDIDATE =
      Pattern.compile("(?:" + NAME + "\\s*+\\.\\s*+)?" + NAME, Pattern.UNICODE_CHARACTER_CLASS);
  private static final Pattern SELECT =
      Pattern.compile("[\\s(]*+(?:select|with)\\b", Pattern.CASE_INSENSITIVE);
  private static final int NO_SUCH_TABLE = 1146;

  QueryAnalysis analyze(NamedParameterQuery query) throws SQLException {
    if (!SELECT.matcher(NamedParameterQuery.withoutLiterals(query.text())).lookingAt()) {
      throw new SQLException("it returns no rows; write a SELECT");
    }
    Set<TableName> read = new LinkedHashSet<>();
    List<String> views = new ArrayList<>();
    collect(query.sql(), read, views);
    return new QueryAnalysis(labels(query), List.copyOf(read), views, Optional.empty());
  }

  private void collect(String query, Set<TableName> read, List<String> views) throws SQLException {
    prepare(query);
    for (Matcher word = CANDIDATE.matcher(query); word.find(); ) {
      Optional<TableDefinition> table =
          tables.definition(
              new TableName(
                  word.group(1) == null ? null : MySqlTableNaming.unquoted(word.group(1)),
                  MySqlTableNaming.unquoted(word.group(2))));
      if (table.isEmpty()
          || !failsWithMissingTable(
              query.substring(0, word.start(2))
                  + "freshet_no_such_table"
                  + query.substring(word.end(2)))) {
        continue;
      }
      if (table.get().kind().equals("VIEW")) {
        String view = definitionOf(table.get().name());
        views.add(view);
        collect(view, read, views);
      } else {
        read.add(table.get().name());
      }
    }
  }

  private boolean failsWithMissingTable(String query) {
    try {
      prepare(query);
      return false;
    } catch (SQLException e) {
      // A user with privileges on single tables is denied access, and not told that a table is
      // missing.
      return e.getErrorCode() == NO_SUCH_TABLE || e.getErrorCode() == MySqlPrivileges.TABLE_DENIED;
    }
  }

  private String definitionOf(TableName view) throws SQLException {
    String text =
        sql.text(
            "select view_definition from information_schema.views where table_schema = ? and"
                + " table_name = ?",
            requireNonNull(view.schema()),
            view.table());
    if (text.isEmpty()) {
      throw new SQLException(
          "Freshet's user lacks SHOW VIEW on " + view, "42000", MySqlPrivileges.TABLE_DENIED);
    }
    return text;
  }

  /**
   * Returns the labels of the query's columns. Parameters are replaced with NULL, so the result is
   * empty if a parameter stands where NULL cannot, as in LIMIT.
   */
  private List<String> labels(NamedParameterQuery query) {
    try (Statement statement = sql.connection().createStatement()) {
      return SqlConnection.labels(
          statement.executeQuery("(" + query.sql(i -> "null") + "\n) limit 0").getMetaData());
    } catch (SQLException e) {
      return List.of();
    }
  }

  private void prepare(String query) throws SQLException {
    MySqlPrivileges.prepare(sql, query);
  }
}
