package dev.freshet.cdc.mysql.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.settings.WatchList;
import java.sql.SQLException;
import java.util.Locale;

/**
 * How a server resolves table names.
 *
 * @param database the default database, from the URL
 * @param folded whether the server ignores the case of table and database names
 */
public record MySqlTableNaming(String database, boolean folded) {
  public static MySqlTableNaming of(SqlConnection sql) throws SQLException {
    return new MySqlTableNaming(
        sql.text("select database()"), sql.test("select @@lower_case_table_names > 0"));
  }

  /**
   * Returns a table's canonical name, so that names from the settings, the catalog and the binlog
   * can be compared.
   */
  public TableName resolve(TableName table) {
    return new TableName(fold(requireNonNullElse(table.schema(), database)), fold(table.table()));
  }

  String foldedDatabase() {
    return fold(database);
  }

  /** Returns the setting with its patterns spelled as {@link #resolve} spells names. */
  WatchList resolvePatterns(WatchList watch) {
    return new WatchList(
        watch.all(),
        watch.patterns().stream()
            .map(
                pattern ->
                    new TableName(
                        pattern.schema() == null ? null : fold(pattern.schema()),
                        fold(pattern.table())))
            .toList());
  }

  /**
   * Removes backticks or double quotes from a name. {@code sql_mode} decides which the server
   * writes.
   */
  static String unquoted(String name) {
    String quote = name.substring(0, 1);
    return "`\"".contains(quote)
        ? name.substring(1, name.length() - 1).replace(quote + quote, quote)
        : name;
  }

  private String fold(String name) {
    return folded ? name.toLowerCase(Locale.ROOT) : name;
  }
}
