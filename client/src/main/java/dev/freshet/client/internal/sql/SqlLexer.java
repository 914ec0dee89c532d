package dev.freshet.client.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.client.internal.sql.SqlToken.SqlTokenKind;
import dev.freshet.core.sql.SqlDialect;
import java.util.List;

/**
 * Splits a text into the tokens that the server will see, in one pass. Whatever a driver and its
 * server, or two supported servers, might split differently is refused.
 */
final class SqlLexer {
  private static final int MAX_POSTGRES_NAME_BYTES = 63;
  private static final int MAX_OPERATOR_LENGTH = 63;
  private static final String POSTGRES_OPERATOR_CHARACTERS = "+-*/<>=~!@#%^&|`?";
  private static final List<String> MYSQL_OPERATORS =
      List.of("<=> ->> -> <= >= <> != << >> && || := + - * / % < > = ~ ! ^ & |".split(" "));

  private final SqlText text;
  private final SqlSyntax syntax;
  private final boolean postgres;
  private final boolean placeholders;
  private boolean spaced;

  /**
   * Starts at the text's beginning.
   *
   * @param placeholders whether the driver replaces each question mark with a value
   */
  SqlLexer(String sql, SqlSyntax syntax, boolean placeholders) {
    this.postgres = syntax.dialect() == SqlDialect.POSTGRESQL;
    this.text = new SqlText(sql, postgres);
    this.syntax = syntax;
    this.placeholders = placeholders;
  }

  SqlToken next() {
    spaced = text.skipSpaceAndComments();
    if (text.atEnd()) {
      return token(SqlTokenKind.END, "");
    }
    char c = text.peek(0);
    if (c == '\'' || (c == '"' && !postgres && !syntax.mySqlModes().contains("ANSI_QUOTES"))) {
      return token(SqlTokenKind.STRING, text.quoted(syntax.backslashEscapes()));
    } else if (c == '"' || (c == '`' && !postgres)) {
      return token(SqlTokenKind.QUOTED_NAME, truncated(text.quoted(/* escapes= */ false)));
    } else if (isDigit(c) || (c == '.' && isDigit(text.peek(1)))) {
      return number();
    } else if (c == '$' && postgres) {
      return token(SqlTokenKind.STRING, text.dollarQuoted());
    } else if (SqlText.isNamePart(c)) {
      return word();
    } else if (c == '?' && placeholders && !(postgres && text.peek(1) == '?')) {
      return token(SqlTokenKind.PLACEHOLDER, text.take(1));
    } else if (c == '@' && !postgres) {
      return variable();
    } else if (c == ':' && postgres) {
      return symbol(SqlTokenKind.PUNCTUATION, text.take(text.peek(1) == ':' ? 2 : 1));
    } else if ("(),;.{}".indexOf(c) >= 0 || (postgres && (c == '[' || c == ']'))) {
      return symbol(SqlTokenKind.PUNCTUATION, text.take(1));
    }
    return symbol(SqlTokenKind.OPERATOR, postgres ? postgresOperator() : mySqlOperator());
  }

  private SqlToken word() {
    String word = text.takeWhile(SqlText::isNamePart);
    String lower = SqlText.lowerAscii(word);
    if (text.peek(0) == '\'') {
      if (postgres && lower.equals("e")) {
        return token(SqlTokenKind.STRING, text.quoted(/* escapes= */ true));
      } else if (lower.equals("n") || lower.equals("x") || lower.equals("b")) {
        return token(SqlTokenKind.OTHER_LITERAL, text.quoted(syntax.backslashEscapes()));
      }
    }
    if (postgres && lower.equals("u") && text.peek(0) == '&') {
      throw new RefusedSqlException("a Unicode escape");
    }
    // Under some character sets, the server takes such a character for a space.
    if (word.chars().anyMatch(c -> c >= 0x80 && !Character.isUnicodeIdentifierPart(c))) {
      throw new RefusedSqlException("an unusual character");
    }
    return new SqlToken(SqlTokenKind.WORD, postgres ? truncated(lower) : word, lower, spaced);
  }

  private String truncated(String name) {
    if (!postgres || name.length() <= MAX_POSTGRES_NAME_BYTES / 3) {
      return name;
    }
    int bytes = name.getBytes(UTF_8).length;
    if (bytes > MAX_POSTGRES_NAME_BYTES && bytes > name.length()) {
      // Where the server cuts it depends on the database's encoding.
      throw new RefusedSqlException("a name that is too long");
    }
    return name.substring(0, Math.min(name.length(), MAX_POSTGRES_NAME_BYTES));
  }

  private SqlToken number() {
    if (!postgres && text.peek(0) == '0' && text.peek(1) == 'x') {
      text.skip(2);
      if (text.takeWhile(c -> c < 0x80 && Character.digit(c, 16) >= 0).isEmpty()) {
        throw new RefusedSqlException("a name that begins with a digit");
      }
      return endOfNumber(SqlTokenKind.OTHER_LITERAL, "");
    }
    String digits = text.takeWhile(SqlLexer::isDigit);
    if (text.peek(0) == '.') {
      digits += text.take(1) + text.takeWhile(SqlLexer::isDigit);
    }
    int sign = text.peek(1) == '+' || text.peek(1) == '-' ? 1 : 0;
    if ((text.peek(0) == 'e' || text.peek(0) == 'E') && isDigit(text.peek(1 + sign))) {
      text.skip(1 + sign);
      return endOfNumber(SqlTokenKind.OTHER_LITERAL, text.takeWhile(SqlLexer::isDigit));
    }
    // MySQL reads a very long number as a float.
    return endOfNumber(
        digits.length() <= 60 ? SqlTokenKind.NUMBER : SqlTokenKind.OTHER_LITERAL, digits);
  }

  private SqlToken endOfNumber(SqlTokenKind kind, String digits) {
    if (SqlText.isNamePart(text.peek(0))) {
      throw new RefusedSqlException("a name that begins with a digit");
    }
    return token(kind, digits);
  }

  private SqlToken variable() {
    text.skip(text.peek(1) == '@' ? 2 : 1);
    char quote = text.peek(0);
    return token(
        SqlTokenKind.VARIABLE,
        "'\"`".indexOf(quote) >= 0
            ? text.quoted(quote != '`' && syntax.backslashEscapes())
            : text.takeWhile(c -> c == '.' || SqlText.isNamePart(c)));
  }

  private String mySqlOperator() {
    for (String operator : MYSQL_OPERATORS) {
      if (text.startsWith(operator)) {
        return text.take(operator.length());
      }
    }
    throw new RefusedSqlException("an unusual character");
  }

  private String postgresOperator() {
    StringBuilder operator = new StringBuilder();
    boolean standard = true;
    while (POSTGRES_OPERATOR_CHARACTERS.indexOf(text.peek(0)) >= 0
        && !text.startsWith("--")
        && !text.startsWith("/*")) {
      char c = text.peek(0);
      if (c == '?' && placeholders) {
        if (text.peek(1) != '?') {
          break;
        }
        text.skip(1);
      }
      text.skip(1);
      standard &= "+-*/<>=".indexOf(c) >= 0;
      if (operator.append(c).length() > MAX_OPERATOR_LENGTH) {
        throw new RefusedSqlException("an operator that is too long");
      }
    }
    if (operator.isEmpty()) {
      throw new RefusedSqlException("an unusual character");
    }
    // In a=-1, the sign is a token of its own.
    while (standard
        && operator.length() > 1
        && "+-".indexOf(operator.charAt(operator.length() - 1)) >= 0) {
      operator.setLength(operator.length() - 1);
      text.skip(-1);
    }
    return operator.toString();
  }

  private SqlToken token(SqlTokenKind kind, String value) {
    return new SqlToken(kind, value, "", spaced);
  }

  private SqlToken symbol(SqlTokenKind kind, String symbol) {
    return new SqlToken(kind, symbol, symbol, spaced);
  }

  private static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }
}
