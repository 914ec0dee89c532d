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
  private static final String PREFIX =
      "(?>\\s|/\\*[^!].*?\\*/|/\\*!\\d*|(?:--|#)[^\\n]*|set\\s+statement\\b.*?\\bfor\\b)*+";

  /**
   * Debezium's patterns for what cannot change a table. They keep passwords and rows out of Kafka.
   */
  static final String IRRELEVANT =
      String.join(
          ",",
          "(?!(?=.*\\b(?:create|alter|drop|rename|truncate)\\b).*\\b(?:tables?|database|schema|index|truncate)\\b).*",
          PREFIX + "(?:grant|revoke|insert|update|delete|replace|set\\s+password)\\b.*",
          PREFIX
              + "(?:create|alter|drop|rename)"
              + PREFIX
              + "(?:or\\s+replace\\s+)?(?:user|role|server|temporary)\\b.*");

  boolean mayChange(TableName table) {
    String schema = requireNonNull(table.schema());
    if (has(schema) && has("drop") && (has("database") || has("schema"))) {
      return true;
    }
    // A statement that moves rows between databases is reported under one of them.
    return has(table.table())
        && (database.equalsIgnoreCase(schema)
            || has(schema)
            || has("rename")
            || has("exchange")
            || has("convert"));
  }

  private boolean has(String word) {
    return Pattern.compile(
            "(?<![\\w$])" + Pattern.quote(word.replace("`", "``")) + "(?![\\w$])",
            Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE)
        .matcher(text)
        .find();
  }
}
