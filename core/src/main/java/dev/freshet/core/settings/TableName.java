package dev.freshet.core.settings;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table's name, spelled exactly as the catalog spells it.
 *
 * @param schema null for the database's default schema
 */
public record TableName(@Nullable String schema, String table) {
  /** The schema of a table that is named without one. */
  public static final String DEFAULT_SCHEMA = "public";

  private static final String PART = "(\"(?:[^\"]|\"\")++\"|[^.\"]+)";
  private static final Pattern NAME = Pattern.compile("(?:" + PART + "\\.)?" + PART);

  /** Parses {@code table} or {@code schema.table}; a part with a dot in it needs double quotes. */
  public static TableName parse(String text) {
    Matcher match = NAME.matcher(text);
    if (!match.matches()) {
      throw new IllegalArgumentException(
          "expected `table` or `schema.table`, but found '" + text + "'");
    }
    return new TableName(
        match.group(1) == null ? null : unquote(match.group(1)), unquote(match.group(2)));
  }

  /** Quotes an identifier as standard SQL does. */
  public static String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  /** Returns this name with its schema spelled out. */
  public TableName qualified() {
    return schema == null ? new TableName(DEFAULT_SCHEMA, table) : this;
  }

  /** Returns the name for use in SQL. */
  public String quoted() {
    return (schema == null ? "" : quote(schema) + ".") + quote(table);
  }

  /** Returns the form that {@link #parse} reads. */
  @Override
  public String toString() {
    return (schema == null ? "" : plain(schema) + ".") + plain(table);
  }

  private static String plain(String part) {
    return part.contains(".") || part.contains("\"") ? quote(part) : part;
  }

  private static String unquote(String part) {
    return part.startsWith("\"")
        ? part.substring(1, part.length() - 1).replace("\"\"", "\"")
        : part;
  }
}
