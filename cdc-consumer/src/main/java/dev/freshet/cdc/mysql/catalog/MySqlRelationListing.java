package dev.freshet.cdc.mysql.catalog;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.settings.WatchList;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The relations and functions that Freshet's user can see, in the databases that {@code watch} can
 * match.
 *
 * @param tables everything but views
 * @param views each view's definition; empty if it cannot be relied on
 * @param functions the names of the stored functions of all databases, in lower case
 */
record MySqlRelationListing(
    Set<TableName> tables, Map<TableName, String> views, Set<String> functions) {
  static final MySqlRelationListing EMPTY = new MySqlRelationListing(Set.of(), Map.of(), Set.of());

  private static final Set<String> SYSTEM_DATABASES =
      Set.of("information_schema", "performance_schema", "mysql", "sys");

  /**
   * The catalog replaces the characters of a definition that it cannot show, and does not escape
   * every literal as the parser needs. A literal that was misread would give a client the wrong
   * tag.
   */
  private static final CharMatcher DOUBTFUL = CharMatcher.anyOf("?\\\uFFFD");

  /** Reads the listing. The patterns must have been folded as {@code names} folds. */
  static MySqlRelationListing read(SqlConnection sql, MySqlTableNaming names, WatchList watch)
      throws SQLException {
    Set<TableName> tables = new LinkedHashSet<>();
    Map<TableName, String> views = new LinkedHashMap<>();
    for (String database : databases(sql, names, watch)) {
      SqlConnection.RowMapper<TableName> name =
          row -> names.resolve(new TableName(row.getString(1), row.getString(2)));
      tables.addAll(
          sql.list(
              "select table_schema, table_name from information_schema.tables where table_schema ="
                  + " ?",
              name,
              database));
      sql.grouped(
              "select table_schema, table_name, view_definition from information_schema.views where"
                  + " table_schema = ?",
              name,
              row -> Strings.nullToEmpty(row.getString(3)),
              database)
          .forEach(
              (view, definition) ->
                  views.put(view, DOUBTFUL.matchesAnyOf(definition) ? "" : definition));
    }
    tables.removeAll(views.keySet());
    return new MySqlRelationListing(
        tables, views, Set.copyOf(MySqlTableCatalog.functionNames(sql)));
  }

  private static List<String> databases(SqlConnection sql, MySqlTableNaming names, WatchList watch)
      throws SQLException {
    String own = names.foldedDatabase();
    if (watch.all()) {
      return List.of(names.database());
    }
    return sql.list("show databases", row -> row.getString(1)).stream()
        .filter(database -> !SYSTEM_DATABASES.contains(database.toLowerCase(Locale.ROOT)))
        .filter(
            database ->
                watch.patterns().stream()
                    .anyMatch(
                        pattern ->
                            WatchList.matches(
                                new TableName(pattern.schema(), "*"),
                                names.resolve(new TableName(database, "")),
                                own)))
        .toList();
  }
}
