package dev.freshet.client.internal.sql;

import static dev.freshet.client.internal.sql.TokenCursor.words;

import dev.freshet.client.internal.sql.SqlExpression.ArrayConstructor;
import dev.freshet.client.internal.sql.SqlExpression.ArrayMembership;
import dev.freshet.client.internal.sql.SqlExpression.Conjunction;
import dev.freshet.client.internal.sql.SqlExpression.Disjunction;
import dev.freshet.client.internal.sql.SqlExpression.Equality;
import dev.freshet.client.internal.sql.SqlExpression.NullTest;
import dev.freshet.client.internal.sql.SqlExpression.OtherExpression;
import dev.freshet.client.internal.sql.SqlExpression.RowConstructor;
import dev.freshet.client.internal.sql.SqlExpression.Subquery;
import dev.freshet.client.internal.sql.SqlToken.SqlTokenKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Parses operators. The dialects agree on the precedence of {@code OR}, {@code XOR} and {@code
 * AND}, and on little else. So whatever lies between those is read as a flat chain, which counts as
 * a comparison only if it has one operator. No other precedence can then affect the analysis.
 */
final class ExpressionParser {
  private static final Set<String> ANY = words("any some");
  private static final Set<String> TRUTH_VALUES = words("null true false unknown");
  private static final Set<String> NULL_TESTS = words("isnull notnull");
  private static final Set<String> MYSQL_OPERATORS = words("div mod regexp rlike");
  private static final Set<String> NEGATABLE = words("in between like ilike similar regexp rlike");

  private final StatementParser parser;
  private final TokenCursor tokens;

  ExpressionParser(StatementParser parser, TokenCursor tokens) {
    this.parser = parser;
    this.tokens = tokens;
  }

  SqlExpression expression() {
    return tokens.nested(
        () -> joined(this::exclusiveOr, () -> acceptLogical("or", "||"), Disjunction::new));
  }

  List<SqlExpression> list() {
    return tokens.commaSeparated(this::expression);
  }

  private SqlExpression exclusiveOr() {
    return joined(
        this::conjunction,
        () -> !tokens.isPostgres() && tokens.accept("xor"),
        OtherExpression::new);
  }

  private SqlExpression conjunction() {
    return joined(this::chain, () -> acceptLogical("and", "&&"), Conjunction::new);
  }

  private static SqlExpression joined(
      Supplier<SqlExpression> operand,
      BooleanSupplier separator,
      Function<List<SqlExpression>, SqlExpression> combine) {
    List<SqlExpression> operands = new ArrayList<>(2);
    do {
      operands.add(operand.get());
    } while (separator.getAsBoolean());
    return operands.size() == 1 ? operands.get(0) : combine.apply(operands);
  }

  private boolean acceptLogical(String word, String mySqlSymbol) {
    return tokens.accept(word) || (atLogicalSymbol() && tokens.accept(mySqlSymbol));
  }

  private boolean atLogicalSymbol() {
    return !tokens.isPostgres()
        && (tokens.at("&&") || (tokens.at("||") && !tokens.hasMode("PIPES_AS_CONCAT")));
  }

  private SqlExpression chain() {
    SqlExpression first = parser.operands.operand();
    List<SqlExpression> steps = new ArrayList<>();
    int openBetweens = 0;
    while (true) {
      boolean negated = tokens.at("not") && NEGATABLE.contains(tokens.peek(1).keyword());
      if (negated) {
        tokens.skip();
      }
      // Only the first step has the left operand, so that the tree holds it once.
      SqlExpression left = steps.isEmpty() ? first : other();
      SqlExpression step;
      if (tokens.accept("between")) {
        openBetweens++;
        tokens.accept("symmetric");
        parser.useOperators("<", "<=", ">", ">=");
        step = other(left, parser.operands.operand());
      } else if (openBetweens > 0 && tokens.accept("and")) {
        openBetweens--;
        step = parser.operands.operand();
      } else {
        step = step(left, negated);
      }
      if (step == null) {
        if (negated || openBetweens > 0) {
          throw tokens.unknown("in a comparison");
        }
        return steps.isEmpty()
            ? first
            : steps.size() == 1 ? steps.get(0) : new OtherExpression(steps);
      }
      steps.add(step);
    }
  }

  /** Parses one operator with its right operand; null if no operator comes next. */
  private @Nullable SqlExpression step(SqlExpression left, boolean negated) {
    if (tokens.at("in", "(")) {
      tokens.skip();
      parser.useOperators(negated ? "<>" : "=");
      SqlExpression values = valueList();
      return negated ? other(left, values) : new ArrayMembership(left, values);
    } else if (tokens.at("like") || (tokens.isPostgres() && tokens.at("ilike"))) {
      parser.useOperators((negated ? "!" : "") + (tokens.at("like") ? "~~" : "~~*"));
      tokens.skip();
      SqlExpression pattern = rightOperand();
      parser.isPattern(pattern);
      return other(left, pattern);
    } else if (tokens.accept("{", "escape")) {
      SqlExpression escape = parser.operands.operand();
      tokens.expect("}");
      return other(left, escape);
    } else if (acceptOperatorWords(negated)) {
      return other(left, parser.operands.operand());
    } else if (negated) {
      return null;
    } else if (tokens.accept("is")) {
      return test(left);
    } else if (tokens.isPostgres() && tokens.acceptAny(NULL_TESTS)) {
      return other(left);
    }
    return tokens.at(SqlTokenKind.OPERATOR) && !atLogicalSymbol() ? symbolStep(left) : null;
  }

  private boolean acceptOperatorWords(boolean negated) {
    if (!tokens.isPostgres()) {
      return tokens.acceptAny(MYSQL_OPERATORS)
          || tokens.accept("escape")
          || tokens.accept("sounds", "like")
          || tokens.accept("member", "of");
    } else if (tokens.accept("similar", "to")) {
      parser.useOperators(negated ? "!~" : "~");
      return true;
    }
    return tokens.accept("escape")
        || tokens.accept("overlaps")
        || tokens.accept("at", "time", "zone");
  }

  private SqlExpression symbolStep(SqlExpression left) {
    String operator = tokens.next().text();
    parser.useOperators(operator.equals("!=") ? "<>" : operator);
    // PostgreSQL compares a row with an array's elements as a record, in which NULLs are equal.
    if (!operator.equals("=")
        || tokens.at("all")
        || (left instanceof RowConstructor && tokens.atAny(ANY))) {
      return other(left, rightOperand());
    }
    return tokens.atAny(ANY)
        ? new ArrayMembership(left, rightOperand())
        : new Equality(left, parser.operands.operand());
  }

  /** Parses an operand that {@code ANY}, {@code SOME} or {@code ALL} may come before. */
  private SqlExpression rightOperand() {
    if (!tokens.acceptAny(ANY) && !tokens.accept("all")) {
      return parser.operands.operand();
    } else if (tokens.atSubquery()) {
      return new Subquery(parser.queries.inParentheses());
    }
    tokens.expect("(");
    SqlExpression array = expression();
    tokens.expect(")");
    return array;
  }

  private SqlExpression valueList() {
    if (tokens.atSubquery()) {
      return new Subquery(parser.queries.inParentheses());
    }
    tokens.expect("(");
    List<SqlExpression> values = list();
    tokens.expect(")");
    return new ArrayConstructor(values);
  }

  private SqlExpression test(SqlExpression left) {
    if (tokens.accept("null")) {
      return new NullTest(left);
    }
    tokens.accept("not");
    if (tokens.accept("distinct", "from")) {
      parser.useOperators("=");
      return other(left, parser.operands.operand());
    }
    tokens.expectAny(TRUTH_VALUES, "after IS");
    return other(left);
  }

  static SqlExpression other(SqlExpression... operands) {
    return new OtherExpression(List.of(operands));
  }
}
