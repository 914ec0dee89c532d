package dev.freshet.cdc.mysql.binlog;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * A statement that the binlog holds as text. It is classified by its words, because no parser knows
 * every statement. An unrecognized statement counts as a write to any table (rule 8). The text may
 * hold passwords and row data, so it is never exposed.
 */
public final class LoggedStatement {
  private final String text;
  private final String database;
  private final boolean isUtf8;
  private final boolean isWhole;
  private final List<String> usedDatabases;
  private final LoggedStatementKind kind;

  /**
   * Creates a statement.
   *
   * @param text decoded as UTF-8 if the client sent UTF-8, and otherwise with one character for
   *     each byte
   * @param database the session's default database; empty if there was none
   * @param whole false if the text is only the start of the statement
   * @param usedDatabases the databases that the statement used; empty unless the server listed them
   */
  LoggedStatement(
      String text, String database, boolean utf8, boolean whole, List<String> usedDatabases) {
    this.text = text;
    this.database = database;
    this.isUtf8 = utf8;
    this.isWhole = whole;
    this.usedDatabases = usedDatabases;
    this.kind = LoggedStatementKind.of(text);
  }

  /** Returns what the statement may change. */
  public LoggedStatementKind kind() {
    return kind;
  }

  /** Whether the statement may have changed the rows or the definition of a table. */
  public boolean mayChange(TableName table) {
    String schema = requireNonNull(table.schema());
    return switch (kind) {
      // Triggers, views and functions can write to any table, and may be hidden from Freshet's
      // user.
      case WRITE ->
          usedDatabases.isEmpty() || usedDatabases.stream().anyMatch(schema::equalsIgnoreCase);
      case DATABASE_DDL -> mayName(schema);
      // Any statement about a table of another database has to name that database.
      case TABLE_DDL ->
          mayName(table.table()) && (database.equalsIgnoreCase(schema) || mayName(schema));
      case VIEW_DDL, ROUTINE_DDL, XA_START, HARMLESS -> false;
    };
  }

  /** Whether the statement may contain a name, in any case and with any quoting. */
  public boolean mayName(String name) {
    // In another character set, only the ASCII part of the text can be read.
    if (!isWhole || (!isUtf8 && !CharMatcher.ascii().matchesAllOf(name))) {
      return true;
    }
    // A quote within a name may be doubled, and the name may follow a comment's version number.
    String quoted = Pattern.quote(name).replaceAll("[`\"]", "\\\\E$0+\\\\Q");
    return Pattern.compile(
            "(?:(?<![\\w$])|(?<=!\\d{5,6}))" + quoted + "(?![\\w$])",
            Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE)
        .matcher(text)
        .find();
  }

  int length() {
    return text.length();
  }

  @Override
  public String toString() {
    return "a statement of the kind " + kind.name().toLowerCase(Locale.ROOT);
  }
}
