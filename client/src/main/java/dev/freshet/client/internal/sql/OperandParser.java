package dev.freshet.client.internal.sql;

import static dev.freshet.client.internal.sql.ExpressionParser.other;
import static dev.freshet.client.internal.sql.TokenCursor.words;

import dev.freshet.client.internal.sql.RoutineUse.RoutineSyntax;
import dev.freshet.client.internal.sql.SqlExpression.ArrayConstructor;
import dev.freshet.client.internal.sql.SqlExpression.ColumnReference;
import dev.freshet.client.internal.sql.SqlExpression.OtherExpression;
import dev.freshet.client.internal.sql.SqlExpression.Placeholder;
import dev.freshet.client.internal.sql.SqlExpression.RowConstructor;
import dev.freshet.client.internal.sql.SqlExpression.SqlLiteral;
import dev.freshet.client.internal.sql.SqlExpression.Subquery;
import dev.freshet.client.internal.sql.SqlExpression.TypeCast;
import dev.freshet.client.internal.sql.SqlToken.SqlTokenKind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses what stands between two binary operators, with its prefixes and suffixes. */
final class OperandParser {
  /** Functions that are called without parentheses. */
  static final Set<String> POSTGRES_KEYWORD_CALLS =
      words(
          """
          current_date current_time current_timestamp localtime localtimestamp current_user
          current_role current_catalog current_schema session_user system_user user\
          """);

  private static final Set<String> MYSQL_KEYWORD_CALLS =
      words(
          """
          current_date current_time current_timestamp localtime localtimestamp current_user
          current_role utc_date utc_time utc_timestamp\
          """);

  /** Columns that change without a logged write, or that stand for another column. */
  private static final Set<String> POSTGRES_SYSTEM_COLUMNS = words("ctid xmax cmin cmax tableoid");

  private static final Set<String> INTRODUCERS =
      words("_utf8 _utf8mb3 _utf8mb4 _latin1 _ascii _binary");
  private static final Set<String> TIME_TYPES = words("date time timestamp");
  private static final Set<String> TIME_ESCAPES = words("t ts");

  private final StatementParser parser;
  private final TokenCursor tokens;

  OperandParser(StatementParser parser, TokenCursor tokens) {
    this.parser = parser;
    this.tokens = tokens;
  }

  /**
   * {@code NOT} is read like a sign. That hides the operand from the analysis, so a comparison
   * which it negates ties no column.
   */
  SqlExpression operand() {
    if (tokens.at(SqlTokenKind.OPERATOR)) {
      String operator = tokens.next().text();
      parser.useOperators(operator);
      SqlExpression operand = tokens.nested(this::operand);
      return operator.equals("-")
              && operand instanceof SqlLiteral literal
              && literal.value() instanceof BigDecimal number
          ? new SqlLiteral(number.negate())
          : other(operand);
    } else if (tokens.accept("not") || (!tokens.isPostgres() && tokens.accept("binary"))) {
      return other(tokens.nested(this::operand));
    }
    return withSuffixes(primary());
  }

  SqlExpression cast(SqlExpression operand, String type) {
    if (tokens.isPostgres()) {
      boolean constant = operand instanceof SqlLiteral || operand instanceof Placeholder;
      parser.use(
          constant ? RoutineSyntax.CONSTANT_CAST : RoutineSyntax.CAST,
          type.replace("()", "").replace("[]", ""));
    }
    return new TypeCast(operand, type);
  }

  private SqlExpression withSuffixes(SqlExpression operand) {
    SqlExpression longer;
    if (tokens.accept("::")) {
      longer = cast(operand, parser.types.typeName());
    } else if (tokens.accept("collate")) {
      do {
        tokens.skip();
      } while (tokens.accept("."));
      longer = other(operand);
    } else if (tokens.accept("[")) {
      List<SqlExpression> parts = new ArrayList<>(List.of(operand));
      while (!tokens.accept("]")) {
        if (!tokens.accept(":")) {
          parts.add(parser.expressions.expression());
        }
      }
      longer = new OtherExpression(parts);
    } else if (tokens.at(".")) {
      // PostgreSQL may call any function of that name in place of reading a field.
      throw new RefusedSqlException("a field of a composite value");
    } else {
      return operand;
    }
    return tokens.nested(() -> withSuffixes(longer));
  }

  private SqlExpression primary() {
    return switch (tokens.peek(0).kind()) {
      case STRING -> string();
      case NUMBER -> new SqlLiteral(new BigDecimal(tokens.next().text()));
      case OTHER_LITERAL -> other(string());
      case PLACEHOLDER -> {
        tokens.skip();
        yield parser.nextPlaceholder();
      }
      case VARIABLE -> {
        tokens.skip();
        parser.use(RoutineSyntax.VARIABLE, "");
        yield other();
      }
      case WORD, QUOTED_NAME -> beginningWithName();
      default -> tokens.accept("{") ? jdbcEscape() : inParentheses();
    };
  }

  private SqlExpression string() {
    if (!tokens.at(SqlTokenKind.STRING) && !tokens.at(SqlTokenKind.OTHER_LITERAL)) {
      throw tokens.unknown("where a string should be");
    }
    return parser.mayBeTime(new SqlLiteral(tokens.next().text()));
  }

  private SqlExpression inParentheses() {
    if (tokens.atSubquery()) {
      return new Subquery(parser.queries.inParentheses());
    } else if (!tokens.accept("(")) {
      throw tokens.unknown("where a value should be");
    }
    List<SqlExpression> items = parser.expressions.list();
    tokens.expect(")");
    return items.size() == 1 ? items.get(0) : new RowConstructor(items);
  }

  private SqlExpression jdbcEscape() {
    SqlExpression value;
    if (tokens.accept("d")) {
      value = new TypeCast(string(), "date");
    } else if (tokens.acceptAny(TIME_ESCAPES)) {
      value = other(string());
    } else if (tokens.accept("fn") && parser.calls.atCall()) {
      value = other(parser.calls.call());
    } else {
      throw new RefusedSqlException("a JDBC escape");
    }
    tokens.expect("}");
    return value;
  }

  private SqlExpression beginningWithName() {
    boolean postgres = tokens.isPostgres();
    boolean beforeParenthesis = tokens.peek(1).keyword().equals("(");
    if (tokens.accept("null")) {
      return new SqlLiteral(null);
    } else if (tokens.at("true") || tokens.at("false")) {
      return new SqlLiteral(tokens.next().keyword().equals("true"));
    } else if (tokens.accept("case")) {
      return caseExpression();
    } else if (beforeParenthesis
        && (tokens.accept("exists") || (postgres && tokens.accept("array")))) {
      return new Subquery(parser.queries.inParentheses());
    } else if (tokens.accept("row", "(")) {
      List<SqlExpression> items = parser.expressions.list();
      tokens.expect(")");
      return new RowConstructor(items);
    } else if (postgres && tokens.accept("array")) {
      return array();
    } else if (!postgres && tokens.at("interval")) {
      return mySqlInterval();
    } else if (!postgres && tokens.acceptAny(INTRODUCERS)) {
      return other(string());
    } else if (!beforeParenthesis
        && tokens.atAny(postgres ? POSTGRES_KEYWORD_CALLS : MYSQL_KEYWORD_CALLS)) {
      parser.use(RoutineSyntax.CALL, tokens.next().keyword());
      return other();
    } else if (atTypedLiteral()) {
      String type = parser.types.typeName();
      SqlExpression literal = cast(string(), type);
      if (type.equals("interval")) {
        parser.types.skipIntervalFields();
      }
      return literal;
    }
    return parser.calls.atCall() ? parser.calls.call() : column();
  }

  private boolean atTypedLiteral() {
    if (tokens.peek(1).kind() == SqlTokenKind.STRING) {
      return tokens.isPostgres() ? tokens.atName() : tokens.atAny(TIME_TYPES);
    }
    return tokens.atAny(TIME_TYPES)
        && tokens.peek(2).keyword().equals("time")
        && tokens.peek(3).keyword().equals("zone")
        && tokens.peek(1).keyword().startsWith("with");
  }

  private SqlExpression column() {
    if (tokens.at("next", "value", "for") || tokens.at("previous", "value", "for")) {
      tokens.skip();
      tokens.accept("value", "for");
      parser.fromClauses.relation();
      parser.use(RoutineSyntax.CALL, "nextval");
      return other();
    }
    List<String> qualifier = new ArrayList<>(1);
    String name = tokens.name();
    while (qualifier.size() < 2 && tokens.accept(".")) {
      qualifier.add(name);
      if (tokens.accept("*")) {
        return new ColumnReference(qualifier, null);
      }
      name = tokens.label();
    }
    if (tokens.isPostgres()
        ? POSTGRES_SYSTEM_COLUMNS.contains(name)
        : name.equalsIgnoreCase("_rowid")) {
      throw new RefusedSqlException("a system column");
    }
    return new ColumnReference(qualifier, name);
  }

  private SqlExpression caseExpression() {
    List<SqlExpression> parts = new ArrayList<>();
    if (!tokens.at("when")) {
      parser.useOperators("=");
      parts.add(parser.expressions.expression());
    }
    while (tokens.accept("when")) {
      parts.add(parser.expressions.expression());
      tokens.expect("then");
      parts.add(parser.expressions.expression());
    }
    if (tokens.accept("else")) {
      parts.add(parser.expressions.expression());
    }
    tokens.expect("end");
    return new OtherExpression(parts);
  }

  private SqlExpression array() {
    tokens.expect("[");
    List<SqlExpression> items =
        tokens.at("]")
            ? List.of()
            : tokens.commaSeparated(
                () ->
                    tokens.at("[") ? tokens.nested(this::array) : parser.expressions.expression());
    tokens.expect("]");
    return new ArrayConstructor(items);
  }

  private SqlExpression mySqlInterval() {
    boolean added = Set.of("+", "-").contains(tokens.peek(-1).keyword());
    tokens.skip();
    SqlExpression amount = parser.expressions.expression();
    parser.types.expectTimeUnit();
    if (!added && tokens.at("+")) {
      // The grammar lets what follows be a whole expression, which may take in a later AND.
      throw new RefusedSqlException("a sum that begins with INTERVAL");
    }
    return other(amount);
  }
}
