package dev.freshet.core.sql;

import dev.freshet.core.settings.NamedParameterQuery;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Finds the table names in SQL by scanning its tokens, for cases where the server cannot be asked
 * which tables the SQL reads.
 */
public final class FromClauseScanner {
  private static final Pattern TOKEN =
      Pattern.compile(
          "[\\w$]++|\"(?:[^\"]|\"\")++\"|`[^`]++`|[^\\s']", Pattern.UNICODE_CHARACTER_CLASS);
  private static final Pattern NAME = Pattern.compile("[\\p{L}_].*|[\"`].+", Pattern.DOTALL);
  private static final Pattern EXECUTE = Pattern.compile("(?i)\\bexecute\\b");
  private static final Set<String> AFTER_FROM =
      Set.of(
          "where",
          "group",
          "having",
          "window",
          "order",
          "limit",
          "into",
          "loop",
          "union",
          "except",
          "intersect",
          ";");

  /** Where the scan is, within one pair of brackets. */
  private enum Clause {
    OTHER,
    SELECT,
    FROM
  }

  private FromClauseScanner() {}

  /** Returns each name as written: a table, or a schema and a table. */
  public static Set<List<String>> sources(String code) {
    String plain = NamedParameterQuery.withoutLiterals(code);
    Set<List<String>> sources = scan(plain);
    if (EXECUTE.matcher(plain).find()) {
      // The statement that is executed is in a string.
      sources.addAll(scan(code));
    }
    return sources;
  }

  private static Set<List<String>> scan(String code) {
    List<String> tokens = TOKEN.matcher(code).results().map(MatchResult::group).toList();
    Set<List<String>> sources = new LinkedHashSet<>();
    Set<String> subqueryNames = new HashSet<>();
    Deque<Clause> outer = new ArrayDeque<>();
    Clause clause = Clause.OTHER;
    boolean expectsTable = false;
    for (int i = 0; i < tokens.size(); i++) {
      String token = lower(tokens, i);
      if (token.equals("(")) {
        outer.push(clause);
        clause = expectsTable ? Clause.FROM : Clause.OTHER;
      } else if (token.equals(")")) {
        clause = outer.isEmpty() ? Clause.OTHER : outer.pop();
        expectsTable = false;
      } else if (token.equals("select") || token.equals("perform")) {
        clause = Clause.SELECT;
        expectsTable = false;
      } else if (beginsSource(tokens, i, clause, outer.isEmpty())) {
        clause = Clause.FROM;
        expectsTable = true;
      } else if (clause == Clause.FROM && AFTER_FROM.contains(token)) {
        clause = Clause.OTHER;
        expectsTable = false;
      } else if (expectsTable && !token.equals("only") && !token.equals("lateral")) {
        int last = lower(tokens, i + 1).equals(".") ? i + 2 : i;
        if (isName(tokens, i)
            && isName(tokens, last)
            && !Set.of("(", ".").contains(lower(tokens, last + 1))
            && !(last == i && subqueryNames.contains(token))) {
          sources.add(
              last == i ? List.of(tokens.get(i)) : List.of(tokens.get(i), tokens.get(last)));
        }
        expectsTable = false;
      } else if (token.equals("as") && lower(tokens, i + 1).equals("(")) {
        // Within its own definition, the name of a WITH query still means the table.
        String name = lower(tokens, i - 1);
        if (!definitionOf(tokens, i + 1).contains(name)) {
          subqueryNames.add(name);
        }
      }
    }
    return sources;
  }

  /** Inside brackets with no SELECT, FROM belongs to a function such as {@code extract}. */
  private static boolean beginsSource(
      List<String> tokens, int position, Clause clause, boolean outermost) {
    return switch (lower(tokens, position)) {
      case "from" ->
          (outermost || clause == Clause.SELECT) && !lower(tokens, position - 1).equals("distinct");
      case "join", "straight_join" -> true;
      case "table" -> !lower(tokens, position + 1).equals("(");
      case "," -> clause == Clause.FROM;
      default -> false;
    };
  }

  /** Returns the tokens from an opening bracket to its match. */
  private static Set<String> definitionOf(List<String> tokens, int opening) {
    Set<String> inside = new HashSet<>();
    int depth = 1;
    for (int i = opening + 1; i < tokens.size() && depth > 0; i++) {
      String token = lower(tokens, i);
      inside.add(token);
      if (token.equals("(")) {
        depth++;
      } else if (token.equals(")")) {
        depth--;
      }
    }
    return inside;
  }

  private static boolean isName(List<String> tokens, int position) {
    return NAME.matcher(lower(tokens, position)).matches();
  }

  private static String lower(List<String> tokens, int position) {
    return position < 0 || position >= tokens.size()
        ? ""
        : tokens.get(position).toLowerCase(Locale.ROOT);
  }
}
