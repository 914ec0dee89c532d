package dev.freshet.client.internal.sql;

import static dev.freshet.client.internal.sql.TokenCursor.words;

import dev.freshet.client.internal.sql.SqlExpression.ColumnReference;
import dev.freshet.client.internal.sql.SqlQuery.CommonTable;
import dev.freshet.client.internal.sql.SqlQuery.SelectBlock;
import dev.freshet.client.internal.sql.SqlQuery.SetOperation;
import dev.freshet.client.internal.sql.SqlQuery.WithQuery;
import dev.freshet.client.internal.sql.SqlToken.SqlTokenKind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Parses {@code WITH}, set operations, and the clauses of a {@code SELECT}. */
final class QueryParser {
  static final SqlExpression ALL_COLUMNS = new ColumnReference(List.of(), null);
  static final Set<String> QUANTIFIERS = words("all distinct");

  private static final Set<String> SET_OPERATORS = words("union intersect except");
  private static final Set<String> MYSQL_OPTIONS =
      words(
          """
          all distinct distinctrow high_priority straight_join sql_small_result sql_big_result
          sql_buffer_result sql_cache sql_no_cache sql_calc_found_rows\
          """);
  private static final Set<String> ROWS = words("row rows");
  private static final Set<String> FIRST = words("first next");
  private static final Set<String> DIRECTIONS = words("asc desc");
  private static final Set<String> NULL_PLACES = words("first last");
  private static final Set<String> LOCKS = words("update share");

  private final StatementParser parser;
  private final TokenCursor tokens;
  private int queriesBegun;

  QueryParser(StatementParser parser, TokenCursor tokens) {
    this.parser = parser;
    this.tokens = tokens;
  }

  SqlQuery query() {
    queriesBegun++;
    return tokens.nested(() -> tokens.accept("with") ? withQuery() : body());
  }

  SqlQuery inParentheses() {
    tokens.expect("(");
    SqlQuery query = query();
    tokens.expect(")");
    return query;
  }

  /** Parses {@code ORDER BY} if it comes next. */
  List<SqlExpression> orderBy() {
    return tokens.accept("order", "by") ? tokens.commaSeparated(this::sortKey) : List.of();
  }

  /** Parses any of {@code LIMIT}, {@code OFFSET} and {@code FETCH} that come next. */
  List<SqlExpression> limits() {
    List<SqlExpression> counts = new ArrayList<>();
    while (true) {
      if (tokens.accept("limit")) {
        if (!tokens.accept("all")) {
          counts.addAll(parser.expressions.list());
        }
      } else if (tokens.accept("offset")) {
        counts.add(parser.expressions.expression());
        tokens.acceptAny(ROWS);
      } else if (tokens.accept("fetch")) {
        tokens.expectAny(FIRST, "in FETCH");
        if (!tokens.atAny(ROWS)) {
          counts.add(parser.operands.operand());
        }
        tokens.expectAny(ROWS, "in FETCH");
        if (!tokens.accept("with", "ties")) {
          tokens.expect("only");
        }
      } else {
        return counts;
      }
    }
  }

  private SqlQuery withQuery() {
    boolean recursive = tokens.accept("recursive");
    return new WithQuery(recursive, tokens.commaSeparated(this::commonTable), body());
  }

  private CommonTable commonTable() {
    String name = tokens.name();
    if (tokens.at("(")) {
      tokens.skipParentheses();
    }
    tokens.expect("as");
    if (!tokens.accept("not", "materialized")) {
      tokens.accept("materialized");
    }
    return new CommonTable(name, inParentheses());
  }

  private SqlQuery body() {
    boolean plain = tokens.at("select");
    Set<String> aliases = new HashSet<>();
    List<SqlQuery> terms = new ArrayList<>(List.of(term(aliases)));
    while (tokens.acceptAny(SET_OPERATORS)) {
      tokens.acceptAny(QUANTIFIERS);
      terms.add(term(aliases));
      plain = false;
    }
    int queriesBefore = queriesBegun;
    List<SqlExpression> tail = new ArrayList<>(orderBy());
    tail.removeIf(
        key ->
            key instanceof ColumnReference column
                && column.qualifier().isEmpty()
                && aliases.contains(column.name()));
    do {
      tail.addAll(limits());
    } while (lockingClause());
    if (tokens.at("into")) {
      throw RefusedSqlException.write();
    }
    if (!plain && queriesBegun > queriesBefore) {
      // The servers differ in which names such a subquery sees.
      throw new RefusedSqlException("a subquery that sorts or limits a compound query");
    }
    return terms.size() > 1 ? new SetOperation(terms) : withTail(terms.get(0), tail);
  }

  /** A set operation is sorted by its own columns only, so its tail reads nothing more. */
  private static SqlQuery withTail(SqlQuery query, List<SqlExpression> tail) {
    if (query instanceof SelectBlock select) {
      select.others().addAll(tail);
    } else if (query instanceof WithQuery with) {
      return new WithQuery(with.recursive(), with.tables(), withTail(with.body(), tail));
    }
    return query;
  }

  private SqlQuery term(Set<String> aliases) {
    if (tokens.at("(")) {
      return inParentheses();
    } else if (tokens.accept("select")) {
      return select(aliases);
    } else if (tokens.accept("values")) {
      return new SelectBlock(null, null, parser.expressions.list());
    } else if (tokens.accept("table")) {
      return new SelectBlock(
          parser.fromClauses.relation(), null, new ArrayList<>(List.of(ALL_COLUMNS)));
    }
    throw tokens.atAny(StatementParser.WRITES)
        ? RefusedSqlException.write()
        : tokens.unknown("where a query should begin");
  }

  private SqlQuery select(Set<String> aliases) {
    List<SqlExpression> others = new ArrayList<>();
    if (tokens.accept("distinct", "on")) {
      tokens.expect("(");
      others.addAll(parser.expressions.list());
      tokens.expect(")");
    }
    while (tokens.atAny(tokens.isPostgres() ? QUANTIFIERS : MYSQL_OPTIONS)) {
      tokens.skip();
    }
    if (!tokens.at("from")) {
      others.addAll(tokens.commaSeparated(() -> selectItem(aliases)));
    }
    if (tokens.at("into")) {
      throw RefusedSqlException.write();
    }
    FromItem from =
        tokens.accept("from") && (tokens.isPostgres() || !tokens.accept("dual"))
            ? parser.fromClauses.list()
            : null;
    SqlExpression where = tokens.accept("where") ? parser.expressions.expression() : null;
    if (tokens.accept("group", "by")) {
      tokens.acceptAny(QUANTIFIERS);
      others.addAll(groupingElements());
      tokens.accept("with", "rollup");
    }
    if (tokens.accept("having")) {
      others.add(parser.expressions.expression());
    }
    if (tokens.accept("window")) {
      do {
        tokens.name();
        tokens.expect("as");
        others.addAll(parser.calls.window());
      } while (tokens.accept(","));
    }
    return new SelectBlock(from, where, others);
  }

  private SqlExpression selectItem(Set<String> aliases) {
    if (tokens.accept("*")) {
      return ALL_COLUMNS;
    }
    SqlExpression item = parser.expressions.expression();
    boolean announced = tokens.accept("as");
    if (!tokens.isPostgres() && tokens.at(SqlTokenKind.STRING)) {
      tokens.skip();
    } else if (announced || tokens.atName()) {
      aliases.add(tokens.label());
    }
    return item;
  }

  private List<SqlExpression> groupingElements() {
    List<SqlExpression> keys = new ArrayList<>();
    do {
      if (tokens.accept("grouping", "sets", "(")
          || (tokens.isPostgres()
              && (tokens.accept("rollup", "(") || tokens.accept("cube", "(")))) {
        keys.addAll(tokens.nested(this::groupingElements));
        tokens.expect(")");
      } else if (!tokens.accept("(", ")")) {
        keys.add(sortKey());
      }
    } while (tokens.accept(","));
    return keys;
  }

  private SqlExpression sortKey() {
    SqlExpression key = parser.expressions.expression();
    tokens.acceptAny(DIRECTIONS);
    if (tokens.accept("nulls")) {
      tokens.expectAny(NULL_PLACES, "in ORDER BY");
    }
    return key;
  }

  private boolean lockingClause() {
    if (tokens.accept("for")) {
      tokens.accept("no");
      tokens.accept("key");
      tokens.expectAny(LOCKS, "after FOR");
    } else if (!tokens.accept("lock", "in", "share", "mode")) {
      return false;
    }
    parser.locksRows();
    if (tokens.accept("of")) {
      do {
        tokens.label();
      } while (tokens.accept(",") || tokens.accept("."));
    }
    if (tokens.accept("wait")) {
      tokens.skip();
    } else if (!tokens.accept("nowait")) {
      tokens.accept("skip", "locked");
    }
    return true;
  }
}
