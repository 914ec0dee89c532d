package dev.freshet.client.internal.sql;

import dev.freshet.client.internal.sql.SqlToken.SqlTokenKind;
import dev.freshet.core.sql.SqlDialect;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** The tokens of one text, and the parsers' position in them. It never moves back. */
final class TokenCursor {
  static final int MAX_DEPTH = 100;

  /** Words that are never taken for a name, unless they follow a dot or {@code AS}. */
  private static final Set<String> RESERVED =
      words(
          """
          all and any as asc between case collate cross desc distinct else end except fetch for
          from full group having in inner intersect into is join lateral left like limit natural
          not null offset on or order outer returning right select some table tablesample then
          union using when where window with\
          """);

  private static final Set<String> MYSQL_RESERVED =
      words("force ignore lock partition procedure separator straight_join use values xor");
  private static final Set<String> AFTER_QUERY =
      words(") union intersect except order limit offset fetch for");

  private final SqlSyntax syntax;
  private final List<SqlToken> tokens = new ArrayList<>();
  private final Map<Integer, Integer> closingParentheses = new HashMap<>();
  private int at;
  private int depth;

  TokenCursor(SqlToken first, SqlLexer rest, SqlSyntax syntax) {
    this.syntax = syntax;
    Deque<Integer> open = new ArrayDeque<>();
    for (SqlToken token = first; ; token = rest.next()) {
      if (token.keyword().equals("(")) {
        open.push(tokens.size());
        requireDepth(open.size());
      } else if (token.keyword().equals(")") && !open.isEmpty()) {
        closingParentheses.put(open.pop(), tokens.size());
      }
      tokens.add(token);
      if (token.kind() == SqlTokenKind.END) {
        break;
      }
    }
  }

  static Set<String> words(String list) {
    return Set.of(list.split("\\s+"));
  }

  static void requireDepth(int depth) {
    if (depth > MAX_DEPTH) {
      throw new RefusedSqlException("its depth of nesting");
    }
  }

  boolean isPostgres() {
    return syntax.dialect() == SqlDialect.POSTGRESQL;
  }

  boolean hasMode(String mode) {
    return syntax.mySqlModes().contains(mode);
  }

  /** Returns a token ahead, or behind if the distance is negative. */
  SqlToken peek(int ahead) {
    return tokens.get(Math.max(0, Math.min(at + ahead, tokens.size() - 1)));
  }

  SqlToken next() {
    SqlToken token = peek(0);
    at++;
    return token;
  }

  void skip() {
    at++;
  }

  boolean at(SqlTokenKind kind) {
    return peek(0).kind() == kind;
  }

  /** Whether these keywords or symbols come next, in this order. */
  boolean at(String... keywords) {
    for (int i = 0; i < keywords.length; i++) {
      if (!peek(i).keyword().equals(keywords[i])) {
        return false;
      }
    }
    return true;
  }

  boolean atAny(Set<String> keywords) {
    return keywords.contains(peek(0).keyword());
  }

  /** Moves past these keywords or symbols if all of them come next. */
  boolean accept(String... keywords) {
    boolean found = at(keywords);
    at += found ? keywords.length : 0;
    return found;
  }

  boolean acceptAny(Set<String> keywords) {
    return atAny(keywords) && accept(peek(0).keyword());
  }

  void expect(String keyword) {
    if (!accept(keyword)) {
      throw unknown("where " + keyword + " should be");
    }
  }

  void expectAny(Set<String> keywords, String place) {
    if (!acceptAny(keywords)) {
      throw unknown(place);
    }
  }

  /** Returns the refusal of the next token, which is quoted only if it is a reserved word. */
  RefusedSqlException unknown(String place) {
    return new RefusedSqlException(
        (isReserved() ? "the word " + peek(0).keyword() : "unknown syntax") + " " + place);
  }

  boolean atName() {
    return peek(0).isName() && !isReserved();
  }

  String name() {
    if (!atName()) {
      throw unknown("where a name should be");
    }
    return next().text();
  }

  /** Reads a name at a place where reserved words are names too. */
  String label() {
    if (!peek(0).isName()) {
      throw unknown("where a name should be");
    }
    return next().text();
  }

  List<String> namesInParentheses() {
    expect("(");
    List<String> names = commaSeparated(this::label);
    expect(")");
    return names;
  }

  <T> List<T> commaSeparated(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (accept(","));
    return items;
  }

  /** Runs a parser that may call itself, within the limit on depth. */
  <T> T nested(Supplier<T> parser) {
    requireDepth(++depth);
    T parsed = parser.get();
    depth--;
    return parsed;
  }

  /** Whether a parenthesis comes next that holds a query, and not an expression or a join. */
  boolean atSubquery() {
    int ahead = 0;
    while (peek(ahead).keyword().equals("(")) {
      if (ahead > 0) {
        Integer closing = closingParentheses.get(at + ahead);
        if (closing == null || !AFTER_QUERY.contains(tokens.get(closing + 1).keyword())) {
          return false;
        }
      }
      ahead++;
    }
    return ahead > 0
        && switch (peek(ahead).keyword()) {
          case "select", "with", "table" -> true;
          case "values" -> Set.of("(", "row").contains(peek(ahead + 1).keyword());
          default -> false;
        };
  }

  /** Moves past the parenthesis that comes next, and all that it holds. */
  void skipParentheses() {
    Integer closing = closingParentheses.get(at);
    if (closing == null) {
      throw unknown("where ( should be");
    }
    at = closing + 1;
  }

  private boolean isReserved() {
    return atAny(RESERVED) || (!isPostgres() && atAny(MYSQL_RESERVED));
  }
}
