package dev.freshet.cdc.mysql.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.Locale;

/**
 * How a server names tables.
 *
 * @param database the one in the URL
 * @param folded whether it ignores the case of tables' and databases' names
 */
public record MySqlTableNaming(String database, boolean folded) {
  public static MySqlTableNaming of(SqlConnection sql) throws SQLException {
    return new MySqlTableNaming(
        sql.text("select database()"), sql.test("select @@lower_case_table_names > 0"));
  }

  /** Returns the one name that the settings, the catalog and the log then have for a table. */
  public TableName resolve(TableName table) {
    return new TableName(fold(requireNonNullElse(table.schema(), database)), fold(table.table()));
  }

  /** Takes either kind of quotes, since sql_mode decides which the server writes. */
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
