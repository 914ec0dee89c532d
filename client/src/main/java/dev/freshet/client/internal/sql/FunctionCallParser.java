package dev.freshet.client.internal.sql;

import static dev.freshet.client.internal.sql.TokenCursor.words;

import dev.freshet.client.internal.sql.RoutineUse.RoutineSyntax;
import dev.freshet.client.internal.sql.SqlExpression.CaseConversion;
import dev.freshet.client.internal.sql.SqlExpression.OtherExpression;
import dev.freshet.client.internal.sql.SqlToken.SqlTokenKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses calls of functions, with the keywords that some have among their arguments. */
final class FunctionCallParser {
  /** Without IGNORE_SPACE, a space after one of these names makes it a stored function's. */
  private static final Set<String> MYSQL_SPACE_SENSITIVE =
      words(
          """
          adddate bit_and bit_or bit_xor cast count cume_dist date_add date_sub dense_rank extract
          first_value group_concat json_arrayagg json_objectagg lag lead max median mid min
          nth_value ntile percent_rank percentile_cont percentile_disc position rank std stddev
          stddev_pop stddev_samp subdate substr substring sum trim variance var_pop var_samp\
          """);

  private static final Set<String> RESERVED_FUNCTIONS = words("left right");
  private static final Set<String> UNIT_FIRST = words("extract timestampadd timestampdiff");
  private static final Set<String> TRIM_SIDES = words("both leading trailing");
  private static final Set<String> SEPARATORS = words(", from for in placing separator value :");
  private static final Set<String> FRAME_UNITS = words("rows range groups");
  private static final Set<String> FRAME_WORDS =
      words("between and unbounded preceding following current row exclude group ties no others");

  private final StatementParser parser;
  private final TokenCursor tokens;

  FunctionCallParser(StatementParser parser, TokenCursor tokens) {
    this.parser = parser;
    this.tokens = tokens;
  }

  boolean atCall() {
    return (tokens.atName() || tokens.atAny(RESERVED_FUNCTIONS))
        && tokens.peek(tokens.peek(1).keyword().equals(".") ? 3 : 1).keyword().equals("(");
  }

  SqlExpression call() {
    if (tokens.at("cast", "(") || (!tokens.isPostgres() && tokens.at("convert", "("))) {
      return cast();
    } else if (!tokens.isPostgres() && tokens.at("match")) {
      // A row's relevance depends on statistics that change in the background.
      throw new RefusedSqlException("a full-text search");
    }
    if (tokens.isPostgres()) {
      tokens.accept("pg_catalog", ".");
    }
    SqlToken first = tokens.next();
    boolean qualified = tokens.accept(".");
    String name = qualified ? first.text() + "." + tokens.label() : first.text();
    boolean usersOwn = qualified || (!tokens.isPostgres() && namesStoredFunction(first));
    if (!usersOwn && !tokens.isPostgres()) {
      name = first.keyword();
    }
    tokens.expect("(");
    List<SqlExpression> operands = arguments(name);
    tokens.expect(")");
    boolean isShort = operands.size() <= (tokens.isPostgres() ? 1 : 0);
    parser.use(
        usersOwn
            ? RoutineSyntax.USER_CALL
            : isShort ? RoutineSyntax.SHORT_CALL : RoutineSyntax.CALL,
        name);
    if (name.equals("nullif")) {
      parser.useOperators("=");
    }
    aggregateClauses(operands);
    return operands.size() == 1 && (name.equals("lower") || name.equals("upper"))
        ? new CaseConversion(operands.get(0))
        : new OtherExpression(operands);
  }

  /** Parses a window's definition, with its parentheses. */
  List<SqlExpression> window() {
    List<SqlExpression> operands = new ArrayList<>();
    tokens.expect("(");
    if (tokens.atName() && !tokens.at("partition") && !tokens.atAny(FRAME_UNITS)) {
      tokens.skip();
    }
    if (tokens.accept("partition", "by")) {
      operands.addAll(parser.expressions.list());
    }
    operands.addAll(parser.queries.orderBy());
    if (tokens.acceptAny(FRAME_UNITS)) {
      while (!tokens.at(")")) {
        if (!tokens.acceptAny(FRAME_WORDS)) {
          operands.add(parser.expressions.expression());
        }
      }
    }
    tokens.expect(")");
    return operands;
  }

  private boolean namesStoredFunction(SqlToken name) {
    return name.kind() == SqlTokenKind.QUOTED_NAME
        || (tokens.peek(0).spaced()
            && MYSQL_SPACE_SENSITIVE.contains(name.keyword())
            && !tokens.hasMode("IGNORE_SPACE"));
  }

  private SqlExpression cast() {
    tokens.skip();
    tokens.expect("(");
    SqlExpression operand = parser.expressions.expression();
    if (!tokens.accept("using") && !tokens.accept(",")) {
      tokens.expect("as");
    }
    SqlExpression cast = parser.operands.cast(operand, parser.types.typeName());
    tokens.expect(")");
    return cast;
  }

  private List<SqlExpression> arguments(String function) {
    List<SqlExpression> operands = new ArrayList<>();
    if (tokens.at(")") || tokens.accept("*")) {
      return operands;
    } else if (UNIT_FIRST.contains(function) && tokens.peek(0).isName()) {
      tokens.skip();
      tokens.expectAny(SEPARATORS, "after a unit of time");
    } else if (function.equals("trim")) {
      tokens.acceptAny(TRIM_SIDES);
      tokens.accept("from");
    }
    tokens.acceptAny(QueryParser.QUANTIFIERS);
    do {
      tokens.accept("variadic");
      if (tokens.peek(0).isName() && tokens.peek(1).keyword().equals("=>")) {
        tokens.skip();
        tokens.skip();
      }
      operands.add(parser.expressions.expression());
      operands.addAll(parser.queries.orderBy());
      operands.addAll(parser.queries.limits());
      argumentOptions(function, operands);
    } while (tokens.acceptAny(SEPARATORS));
    return operands;
  }

  private void argumentOptions(String function, List<SqlExpression> operands) {
    if (!tokens.isPostgres() && tokens.accept("using")) {
      tokens.label();
    } else if (!tokens.isPostgres() && function.equals("json_table") && tokens.accept("columns")) {
      // The columns' paths and defaults can only be literals.
      tokens.skipParentheses();
    } else if (function.startsWith("json_")) {
      if (!tokens.accept("null", "on", "null")) {
        tokens.accept("absent", "on", "null");
      }
      if (tokens.accept("returning")) {
        operands.add(parser.operands.cast(ExpressionParser.other(), parser.types.typeName()));
      }
    }
  }

  private void aggregateClauses(List<SqlExpression> operands) {
    if (tokens.accept("within", "group", "(")) {
      operands.addAll(parser.queries.orderBy());
      tokens.expect(")");
    }
    if (tokens.accept("filter", "(", "where")) {
      operands.add(parser.expressions.expression());
      tokens.expect(")");
    }
    tokens.accept("respect", "nulls");
    if (tokens.accept("over")) {
      if (tokens.at("(")) {
        operands.addAll(window());
      } else {
        tokens.name();
      }
    }
  }
}
