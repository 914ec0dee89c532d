package dev.freshet.cdc.mysql.binlog;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * A statement that the binlog has as text. It is judged by its words, since no parser knows every
 * statement, and what is not recognised counts as a write to anything. The text may hold passwords
 * and rows, so it never leaves this class.
 */
public final class LoggedStatement {
  private final String text;
  private final String database;
  private final boolean isUtf8;
  private final boolean isWhole;
  private final List<String> usedDatabases;
  private final StatementKind kind;

  /**
   * Takes the text as UTF-8 if the client sent that, and otherwise with a character for each byte.
   *
   * @param database the session's default; empty if it had none
   * @param whole false if the text is only the start of the statement
   * @param usedDatabases empty unless the server has listed them
   */
  LoggedStatement(
      String text, String database, boolean utf8, boolean whole, List<String> usedDatabases) {
    this.text = text;
    this.database = database;
    this.isUtf8 = utf8;
    this.isWhole = whole;
    this.usedDatabases = usedDatabases;
    this.kind = StatementKind.of(text);
  }

  /** Returns what it may change. */
  public StatementKind kind() {
    return kind;
  }

  /** Whether it may have changed the rows or the definition of a table. */
  public boolean mayChange(TableName table) {
    String schema = requireNonNull(table.schema());
    return switch (kind) {
      // Triggers, views and functions can lead anywhere, and Freshet's user need not see them.
      case WRITE ->
          usedDatabases.isEmpty() || usedDatabases.stream().anyMatch(schema::equalsIgnoreCase);
      case DATABASE_DDL -> mayName(schema);
      // Any statement about a table of another database has to name that database.
      case TABLE_DDL ->
          mayName(table.table()) && (database.equalsIgnoreCase(schema) || mayName(schema));
      case VIEW_DDL, ROUTINE_DDL, XA_START, HARMLESS -> false;
    };
  }

  /** Whether a name may stand in it, in any case and any quotes. */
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
