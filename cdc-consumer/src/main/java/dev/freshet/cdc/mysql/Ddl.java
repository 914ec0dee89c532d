package dev.freshet.cdc.mysql;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.settings.TableName;
import java.util.regex.Pattern;

/**
 * A statement in the binlog. It is judged by its words, since no parser knows every statement.
 *
 * @param database the one that it ran in, or that Debezium found it to be about
 */
record Ddl(String text, String database) {
  boolean mayChange(TableName table) {
    String schema = requireNonNull(table.schema());
    if (has(schema) && has("drop") && (has("database") || has("schema"))) {
      return true;
    }
    // A table that leaves for another database is reported under that one.
    return has(table.table())
        && (database.equalsIgnoreCase(schema) || has(schema) || has("rename"));
  }

  private boolean has(String word) {
    return Pattern.compile(
            "(?<![\\w$])" + Pattern.quote(word.replace("`", "``")) + "(?![\\w$])",
            Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE)
        .matcher(text)
        .find();
  }
}
