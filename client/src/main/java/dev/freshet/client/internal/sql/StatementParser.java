package dev.freshet.client.internal.sql;

import static dev.freshet.client.internal.sql.TokenCursor.words;

import dev.freshet.client.internal.sql.RoutineUse.RoutineSyntax;
import dev.freshet.client.internal.sql.SqlExpression.Placeholder;
import dev.freshet.client.internal.sql.SqlToken.SqlTokenKind;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Parses one text, by recursive descent and in linear time. It holds the parsers of the grammar's
 * parts, which call each other, and gathers what they find about the text as a whole.
 */
final class StatementParser {
  static final Set<String> WRITES =
      words(
          """
          alter analyze call cluster comment copy create delete do drop grant insert load lock
          merge notify optimize refresh reindex rename replace revoke truncate update vacuum\
          """);

  /** The modes whose effect on a query's meaning is known. */
  private static final Set<String> KNOWN_MODES =
      words(
          """
          ALLOW_INVALID_DATES ANSI ANSI_QUOTES ERROR_FOR_DIVISION_BY_ZERO IGNORE_BAD_TABLE_OPTIONS
          IGNORE_SPACE NO_AUTO_CREATE_USER NO_AUTO_VALUE_ON_ZERO NO_BACKSLASH_ESCAPES
          NO_DIR_IN_CREATE NO_ENGINE_SUBSTITUTION NO_FIELD_OPTIONS NO_KEY_OPTIONS NO_TABLE_OPTIONS
          NO_UNSIGNED_SUBTRACTION NO_ZERO_DATE NO_ZERO_IN_DATE ONLY_FULL_GROUP_BY PIPES_AS_CONCAT
          REAL_AS_FLOAT SIMULTANEOUS_ASSIGNMENT STRICT_ALL_TABLES STRICT_TRANS_TABLES
          TIME_ROUND_FRACTIONAL TIME_TRUNCATE_FRACTIONAL TRADITIONAL\
          """);

  final TokenCursor tokens;
  final QueryParser queries;
  final FromClauseParser fromClauses;
  final ExpressionParser expressions;
  final OperandParser operands;
  final FunctionCallParser calls;
  final TypeNameParser types;

  private final Set<RoutineUse> routines = new LinkedHashSet<>();
  private final List<SqlExpression> possibleTimes = new ArrayList<>();
  private int placeholders;
  private boolean locksRows;

  private StatementParser(TokenCursor tokens) {
    this.tokens = tokens;
    this.queries = new QueryParser(this, tokens);
    this.fromClauses = new FromClauseParser(this, tokens);
    this.expressions = new ExpressionParser(this, tokens);
    this.operands = new OperandParser(this, tokens);
    this.calls = new FunctionCallParser(this, tokens);
    this.types = new TypeNameParser(tokens);
  }

  static ParsedStatement parse(String sql, SqlSyntax syntax, boolean placeholders) {
    SqlLexer lexer = new SqlLexer(sql, syntax, placeholders);
    SqlToken first = lexer.next();
    refuseWrite(first);
    if (sql.length() > SqlParser.MAX_LENGTH) {
      throw new RefusedSqlException("its length");
    }
    for (String mode : syntax.mySqlModes()) {
      if (!mode.isEmpty() && !KNOWN_MODES.contains(mode)) {
        throw new RefusedSqlException("the sql_mode " + mode);
      }
    }
    return new StatementParser(new TokenCursor(first, lexer, syntax)).statements();
  }

  void use(RoutineSyntax syntax, String name) {
    routines.add(new RoutineUse(syntax, name));
  }

  /** Records operators that the statement uses. Only PostgreSQL lets users define their own. */
  void useOperators(String... names) {
    if (tokens.isPostgres()) {
      for (String name : names) {
        use(RoutineSyntax.OPERATOR, name);
      }
    }
  }

  SqlExpression nextPlaceholder() {
    return mayBeTime(new Placeholder(placeholders++));
  }

  SqlExpression mayBeTime(SqlExpression value) {
    if (tokens.isPostgres()) {
      possibleTimes.add(value);
    }
    return value;
  }

  /** Takes back {@link #mayBeTime} for the operand that was parsed last. */
  @SuppressWarnings("ReferenceEquality") // An equal literal elsewhere may still be a time.
  void isPattern(SqlExpression operand) {
    int last = possibleTimes.size() - 1;
    if (last >= 0 && possibleTimes.get(last) == operand) {
      possibleTimes.remove(last);
    }
  }

  void locksRows() {
    locksRows = true;
  }

  private ParsedStatement statements() {
    List<SqlQuery> statements = new ArrayList<>();
    while (!tokens.at(SqlTokenKind.END)) {
      if (!tokens.accept(";")) {
        refuseWrite(tokens.peek(0));
        statements.add(queries.query());
        if (!tokens.at(SqlTokenKind.END) && !tokens.at(";")) {
          throw tokens.unknown("after a query");
        }
      }
    }
    return new ParsedStatement(
        statements, placeholders, locksRows, List.copyOf(routines), possibleTimes);
  }

  /** A statement that begins with a brace is JDBC's escape for a call. */
  private static void refuseWrite(SqlToken first) {
    if (WRITES.contains(first.keyword()) || first.keyword().equals("{")) {
      throw RefusedSqlException.write();
    }
  }
}
