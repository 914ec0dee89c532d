package dev.freshet.client.internal.sql;

import static dev.freshet.client.internal.sql.TokenCursor.words;

import dev.freshet.client.internal.sql.SqlToken.SqlTokenKind;
import java.util.Set;

/** Parses the names of types, and of units of time. */
final class TypeNameParser {
  private static final Set<String> INTERVAL_FIELDS = words("year month day hour minute second to");
  private static final Set<String> TIME_UNITS =
      words(
          """
          microsecond second minute hour day week month quarter year second_microsecond
          minute_microsecond minute_second hour_microsecond hour_second hour_minute day_microsecond
          day_second day_minute day_hour year_month\
          """);
  private static final Set<String> MYSQL_SUFFIXES = words("int integer binary ascii unicode array");

  private final TokenCursor tokens;

  TypeNameParser(TokenCursor tokens) {
    this.tokens = tokens;
  }

  /** Returns the form that {@link SqlExpression.TypeCast} describes. */
  String typeName() {
    tokens.accept("pg_catalog", ".");
    boolean quoted = tokens.at(SqlTokenKind.QUOTED_NAME);
    String name = tokens.name();
    if (tokens.accept(".")) {
      name += "." + tokens.label();
    } else if (!quoted) {
      name = SqlText.lowerAscii(name);
    }
    if (name.equals("double")) {
      tokens.accept("precision");
    } else if (tokens.accept("varying")) {
      name = name.equals("bit") ? "varbit" : "varchar";
    } else if (name.equals("interval")) {
      skipIntervalFields();
    }
    boolean sized = tokens.at("(");
    if (sized) {
      tokens.skipParentheses();
    }
    if (tokens.accept("with", "time", "zone")) {
      name += "tz";
    } else {
      tokens.accept("without", "time", "zone");
    }
    return name + (sized ? "()" : "") + (tokens.isPostgres() ? arraySuffix() : mySqlSuffix());
  }

  void skipIntervalFields() {
    while (tokens.atAny(INTERVAL_FIELDS)) {
      tokens.skip();
    }
  }

  void expectTimeUnit() {
    tokens.expectAny(TIME_UNITS, "where a unit of time should be");
  }

  private String arraySuffix() {
    boolean array = tokens.accept("array");
    while (tokens.accept("[")) {
      array = true;
      if (tokens.at(SqlTokenKind.NUMBER)) {
        tokens.skip();
      }
      tokens.expect("]");
    }
    return array ? "[]" : "";
  }

  private String mySqlSuffix() {
    while (true) {
      if (tokens.accept("character", "set")
          || tokens.accept("charset")
          || tokens.accept("collate")) {
        tokens.label();
      } else if (!tokens.acceptAny(MYSQL_SUFFIXES)) {
        return "";
      }
    }
  }
}
