package dev.freshet.client.internal.observe;

import java.util.Locale;
import java.util.regex.Pattern;

/** What a statement does to its session, as far as its first words show. */
enum StatementKind {
  /** Anything that may read or write rows. */
  QUERY,
  /** A query that may also change the session's settings. */
  QUERY_AND_SETTING,
  BEGIN,
  /** A commit, or a rollback of the whole transaction. */
  END,
  /** A savepoint, a rollback to one, or an end that begins the next transaction. */
  WITHIN_TRANSACTION,
  SETTING,
  /** A setting of the schema, the database or the role. */
  SWITCH,
  SHOW;

  private static final Pattern SWITCHES =
      Pattern.compile(
          "(?i)set\\s++(?:(?:session|local)\\s++)?\"?(?:search_path|schema|role|(?:session\\s++)?authorization)\\b");
  private static final Pattern SWITCHES_WITHIN =
      Pattern.compile("(?i)(?:^|;|\\*/)\\s*+(?:use\\b|" + SWITCHES.pattern() + ")");
  private static final Pattern WRAPS_QUERY = Pattern.compile("(?i)set\\s++statement\\b");
  private static final Pattern STAYS_IN_TRANSACTION =
      Pattern.compile("(?i)\\b(?:to|chain|prepared)\\b");
  private static final Pattern STARTS_TRANSACTION =
      Pattern.compile("(?i)(?:begin(?!\\s++not)|start\\s++transaction)\\b");
  private static final Pattern SET_CONFIG = Pattern.compile("(?i)set_config");

  private static final Pattern WRITES =
      Pattern.compile(
          "(?i)(?:insert|update|delete|merge|replace|truncate|call|do|copy|load|alter|drop|rename|execute)\\b|\\{");

  /**
   * The beginnings after which a write may follow. A symbol may begin a comment that was not
   * skipped.
   */
  private static final Pattern HOLDS_STATEMENTS =
      Pattern.compile("(?i)(?:with|set\\s++statement)\\b|[-#/]");

  private static final Pattern WRITES_WITHIN =
      Pattern.compile(
          "(?i)\\b(?:insert|delete|merge|truncate|call|replace\\s++into|update\\s++[^;()]{1,200}?\\bset)\\b");

  static StatementKind of(String sql) {
    int start = endOfComments(sql);
    int end = start;
    while (end < sql.length() && Character.isLetter(sql.charAt(end))) {
      end++;
    }
    int semicolon = sql.indexOf(';');
    if (semicolon >= 0 && !sql.substring(semicolon + 1).isBlank()) {
      return QUERY_AND_SETTING;
    }
    return switch (sql.substring(start, end).toLowerCase(Locale.ROOT)) {
      case "set" -> startsWith(WRAPS_QUERY, sql, start) ? QUERY : ofSetting(sql, start);
      case "use", "reset", "discard" -> SWITCH;
      case "begin", "start" -> startsWith(STARTS_TRANSACTION, sql, start) ? BEGIN : QUERY;
      case "commit", "rollback", "end", "abort" ->
          STAYS_IN_TRANSACTION.matcher(sql).find() ? WITHIN_TRANSACTION : END;
      case "savepoint", "release" -> WITHIN_TRANSACTION;
      case "show" -> SHOW;
      // A new temporary table may hide another table, and a procedure may do anything.
      case "create", "call", "do" -> QUERY_AND_SETTING;
      default -> callsSetConfig(sql) ? QUERY_AND_SETTING : QUERY;
    };
  }

  /** Whether a text of this kind switches the schema, the database or the role. */
  boolean switches(String sql) {
    return this == SWITCH || (this == QUERY_AND_SETTING && SWITCHES_WITHIN.matcher(sql).find());
  }

  /**
   * Whether a text of this kind says that it writes. A function that a query calls may write too.
   */
  boolean saysItWrites(String sql) {
    int start = endOfComments(sql);
    boolean mayHoldWrite = this == QUERY_AND_SETTING || startsWith(HOLDS_STATEMENTS, sql, start);
    return isQuery()
        && (startsWith(WRITES, sql, start) || (mayHoldWrite && WRITES_WITHIN.matcher(sql).find()));
  }

  boolean isQuery() {
    return this == QUERY || this == QUERY_AND_SETTING;
  }

  /** On MySQL, a SET with a subquery or a function reads rows. */
  private static StatementKind ofSetting(String sql, int start) {
    if (startsWith(SWITCHES, sql, start)) {
      return SWITCH;
    }
    return sql.indexOf('(') >= 0 ? QUERY_AND_SETTING : SETTING;
  }

  /** This runs for every statement, so the pattern is tried only where it could match. */
  private static boolean callsSetConfig(String sql) {
    return (sql.contains("_config") || sql.contains("_CONFIG")) && SET_CONFIG.matcher(sql).find();
  }

  private static boolean startsWith(Pattern pattern, String sql, int start) {
    return pattern.matcher(sql).region(start, sql.length()).lookingAt();
  }

  /** Stops at a comment that a server may run or nest, so that the statement counts as a query. */
  private static int endOfComments(String sql) {
    int at = 0;
    while (at < sql.length()) {
      int next = at + 1;
      if (sql.startsWith("/*", at) && !sql.startsWith("/*!", at) && !sql.startsWith("/*M!", at)) {
        next = sql.indexOf("*/", at + 2) + 2;
        if (next < 2 || sql.lastIndexOf("/*", next - 3) != at) {
          return at;
        }
      } else if (sql.startsWith("-- ", at) && sql.indexOf('\n', at) > 0) {
        next = sql.indexOf('\n', at);
      } else if (!Character.isWhitespace(sql.charAt(at))) {
        return at;
      }
      at = next;
    }
    return at;
  }
}
