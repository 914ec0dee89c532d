package dev.freshet.client.internal.sql;

import java.util.function.IntPredicate;

/** A position in a statement's text. It knows where comments and quoted parts end. */
final class SqlText {
  private final String sql;
  private final boolean postgres;
  private int at;

  SqlText(String sql, boolean postgres) {
    if (sql.indexOf('\0') >= 0) {
      throw new RefusedSqlException("an unusual character");
    }
    this.sql = sql;
    this.postgres = postgres;
  }

  static boolean isNamePart(int c) {
    return c >= 0x80 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
  }

  /** Folds as the servers fold keywords, which leaves all letters outside ASCII as they are. */
  static String lowerAscii(String word) {
    char[] letters = word.toCharArray();
    for (int i = 0; i < letters.length; i++) {
      if (letters[i] < 0x80) {
        letters[i] = Character.toLowerCase(letters[i]);
      }
    }
    return new String(letters);
  }

  boolean atEnd() {
    return at >= sql.length();
  }

  /** Returns a character ahead, or NUL beyond the end. */
  char peek(int ahead) {
    return at + ahead < sql.length() ? sql.charAt(at + ahead) : '\0';
  }

  boolean startsWith(String prefix) {
    return sql.startsWith(prefix, at);
  }

  void skip(int length) {
    at += length;
  }

  String take(int length) {
    at += length;
    return sql.substring(at - length, at);
  }

  String takeWhile(IntPredicate wanted) {
    int start = at;
    skipWhile(wanted);
    return sql.substring(start, at);
  }

  /** Returns whether there was anything to skip. */
  boolean skipSpaceAndComments() {
    int start = at;
    while (true) {
      skipWhile(c -> c == ' ' || (c >= '\t' && c <= '\r'));
      if (startsWith("/*")) {
        if (postgres) {
          skipNestedComment();
        } else {
          skipMySqlComment();
        }
      } else if (postgres && startsWith("--")) {
        skipWhile(c -> c != '\n' && c != '\r');
      } else if (!postgres
          && (peek(0) == '#' || (startsWith("--") && (peek(2) <= ' ' || peek(2) == 0x7f)))) {
        skipWhile(c -> c != '\n');
      } else {
        return at > start;
      }
    }
  }

  /** Reads from the quote at this position to its partner, and returns the value between them. */
  String quoted(boolean escapes) {
    char quote = sql.charAt(at++);
    StringBuilder value = new StringBuilder();
    while (!atEnd()) {
      char c = sql.charAt(at++);
      if (c == '\\' && escapes) {
        value.append(postgres ? postgresEscape(peek(0)) : mySqlEscape(peek(0)));
        at++;
      } else if (c != quote) {
        value.append(c);
      } else if (peek(0) == quote) {
        value.append(sql.charAt(at++));
      } else {
        return value.toString();
      }
    }
    throw new RefusedSqlException("a quote that is not closed");
  }

  String dollarQuoted() {
    at++;
    String tag = takeWhile(c -> c != '$' && isNamePart(c));
    if (peek(0) != '$' || (!tag.isEmpty() && Character.isDigit(tag.charAt(0)))) {
      throw new RefusedSqlException("a numbered parameter");
    }
    // The tag has no dollar sign, so the comparisons of this search never overlap.
    int end = sql.indexOf("$" + tag + "$", ++at);
    if (end < 0) {
      throw new RefusedSqlException("a quote that is not closed");
    }
    String value = take(end - at);
    at += tag.length() + 2;
    return value;
  }

  private void skipWhile(IntPredicate wanted) {
    while (!atEnd() && wanted.test(sql.charAt(at))) {
      at++;
    }
  }

  private void skipNestedComment() {
    int depth = 0;
    do {
      if (atEnd()) {
        throw new RefusedSqlException("a comment that is not closed");
      }
      int step = startsWith("/*") ? 1 : startsWith("*/") ? -1 : 0;
      depth += step;
      at += step == 0 ? 1 : 2;
    } while (depth > 0);
  }

  private void skipMySqlComment() {
    int end = sql.indexOf("*/", at + 2);
    if (end < 0) {
      throw new RefusedSqlException("a comment that is not closed");
    }
    String comment = lowerAscii(take(end + 2 - at));
    if (comment.startsWith("/*!") || comment.startsWith("/*m!")) {
      throw new RefusedSqlException("an executable comment");
    }
    // Within a hint's quotes, MySQL does not end the comment, but MariaDB does.
    if (comment.startsWith("/*+")
        && (comment.contains("set_var")
            || comment.contains("'")
            || comment.contains("\"")
            || comment.chars().filter(c -> c == '`').count() % 2 == 1)) {
      throw new RefusedSqlException("an optimizer hint that sets a variable or has quotes");
    }
  }

  private static String postgresEscape(char c) {
    if ("01234567xuUv".indexOf(c) >= 0) {
      throw new RefusedSqlException("a numeric escape in a string");
    }
    int known = "bfnrt".indexOf(c);
    return String.valueOf(known < 0 ? c : "\b\f\n\r\t".charAt(known));
  }

  private static String mySqlEscape(char c) {
    if (c == '%' || c == '_') {
      return "\\" + c;
    }
    int known = "0bnrtZ".indexOf(c);
    return String.valueOf(known < 0 ? c : "\0\b\n\r\t\032".charAt(known));
  }
}
