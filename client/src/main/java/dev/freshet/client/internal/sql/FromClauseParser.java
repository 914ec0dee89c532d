package dev.freshet.client.internal.sql;

import static dev.freshet.client.internal.sql.TokenCursor.words;

import dev.freshet.client.internal.sql.FromItem.DerivedTable;
import dev.freshet.client.internal.sql.FromItem.JoinType;
import dev.freshet.client.internal.sql.FromItem.JoinedTables;
import dev.freshet.client.internal.sql.FromItem.NamedRelation;
import dev.freshet.client.internal.sql.RoutineUse.RoutineSyntax;
import dev.freshet.client.internal.sql.SqlQuery.SelectBlock;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses tables, derived tables and joins. */
final class FromClauseParser {
  /** The limit on the items in all of a text's FROM clauses, and so on a join tree's depth. */
  private static final int MAX_ITEMS = 256;

  private static final Set<String> JOIN_STARTS = words("join inner cross natural left right full");
  private static final Set<String> HINT_STARTS = words("use force ignore");
  private static final Set<String> INDEX = words("index key");

  private final StatementParser parser;
  private final TokenCursor tokens;
  private int items;

  FromClauseParser(StatementParser parser, TokenCursor tokens) {
    this.parser = parser;
    this.tokens = tokens;
  }

  FromItem list() {
    FromItem all = joins();
    while (tokens.accept(",")) {
      all = new JoinedTables(all, JoinType.INNER, joins(), null, List.of(), /* natural= */ false);
    }
    return all;
  }

  /** Parses a name with up to three parts. PostgreSQL accepts no database but its own. */
  NamedRelation relation() {
    if (tokens.isPostgres()) {
      tokens.accept("only");
    }
    String schema = null;
    String name = tokens.name();
    for (int parts = 1; parts < 3 && tokens.accept("."); parts++) {
      schema = name;
      name = tokens.label();
    }
    return new NamedRelation(schema, name, null);
  }

  private FromItem joins() {
    FromItem left = item();
    boolean afterBareJoin = false;
    while (tokens.atAny(JOIN_STARTS) || (!tokens.isPostgres() && tokens.at("straight_join"))) {
      boolean natural = tokens.accept("natural");
      boolean cross = tokens.accept("cross");
      JoinType type = joinType();
      FromItem right = item();
      SqlExpression on = !natural && tokens.accept("on") ? parser.expressions.expression() : null;
      List<String> using =
          !natural && on == null && tokens.accept("using")
              ? tokens.namesInParentheses()
              : List.of();
      boolean bare = !natural && on == null && using.isEmpty();
      // After a join without a condition, MySQL and MariaDB may group the next join to the right.
      if ((bare && (tokens.isPostgres() ? !cross : type != JoinType.INNER))
          || (afterBareJoin && type == JoinType.RIGHT)) {
        throw new RefusedSqlException("joins that are nested without parentheses");
      }
      afterBareJoin |= bare && !tokens.isPostgres();
      if (natural || !using.isEmpty()) {
        parser.useOperators("=");
      }
      left = new JoinedTables(left, type, right, on, using, natural);
    }
    return left;
  }

  private JoinType joinType() {
    JoinType type = JoinType.INNER;
    if (tokens.accept("left")) {
      type = JoinType.LEFT;
    } else if (tokens.accept("right")) {
      type = JoinType.RIGHT;
    } else if (tokens.isPostgres() && tokens.accept("full")) {
      type = JoinType.FULL;
    }
    tokens.accept(type == JoinType.INNER ? "inner" : "outer");
    if (!tokens.accept("straight_join")) {
      tokens.expect("join");
    }
    return type;
  }

  private FromItem item() {
    if (++items > MAX_ITEMS) {
      throw new RefusedSqlException("its number of tables");
    }
    boolean lateral = tokens.accept("lateral");
    if (tokens.atSubquery()) {
      return derived(parser.queries.inParentheses(), "", lateral);
    } else if (tokens.accept("(")) {
      FromItem inner = tokens.nested(this::list);
      tokens.expect(")");
      return tokens.at("as") || tokens.atName()
          ? derived(selectAll(inner), "", /* lateral= */ true)
          : inner;
    } else if (parser.calls.atCall()) {
      return tableFunction();
    } else if (tokens.isPostgres() && tokens.atAny(OperandParser.POSTGRES_KEYWORD_CALLS)) {
      parser.use(RoutineUse.RoutineSyntax.CALL, tokens.next().keyword());
      return derived(new SelectBlock(null, null, List.of()), "", /* lateral= */ false);
    }
    NamedRelation relation = relation();
    String alias = alias();
    if (alias != null && tokens.at("(")) {
      tokens.skipParentheses();
      return new DerivedTable(selectAll(relation), alias, /* lateral= */ false);
    }
    indexHints();
    sample();
    return new NamedRelation(relation.schema(), relation.name(), alias);
  }

  private FromItem tableFunction() {
    String name = tokens.peek(tokens.peek(1).keyword().equals(".") ? 2 : 0).text();
    SqlExpression call = parser.calls.call();
    tokens.accept("with", "ordinality");
    return derived(new SelectBlock(null, null, List.of(call)), name, /* lateral= */ true);
  }

  /** The parenthesis after an alias holds only the names and types of columns. */
  private FromItem derived(SqlQuery query, String defaultAlias, boolean lateral) {
    String alias = alias();
    if (alias != null && tokens.at("(")) {
      tokens.skipParentheses();
    }
    return new DerivedTable(query, alias == null ? defaultAlias : alias, lateral);
  }

  private static SqlQuery selectAll(FromItem from) {
    return new SelectBlock(from, null, new ArrayList<>(List.of(QueryParser.ALL_COLUMNS)));
  }

  private @Nullable String alias() {
    return tokens.accept("as") || tokens.atName() ? tokens.name() : null;
  }

  private void indexHints() {
    while (!tokens.isPostgres() && tokens.acceptAny(HINT_STARTS)) {
      tokens.expectAny(INDEX, "in an index hint");
      if (tokens.accept("for") && !tokens.accept("join")) {
        tokens.skip();
        tokens.expect("by");
      }
      tokens.skipParentheses();
    }
  }

  /** A sample is never vouched for, so its arguments do not matter. */
  private void sample() {
    if (tokens.accept("tablesample")) {
      parser.use(RoutineSyntax.CALL, "tablesample");
      tokens.name();
      do {
        tokens.expect("(");
        parser.expressions.list();
        tokens.expect(")");
      } while (tokens.accept("repeatable"));
    }
  }
}
