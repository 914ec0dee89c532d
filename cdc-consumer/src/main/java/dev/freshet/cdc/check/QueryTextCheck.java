package dev.freshet.cdc.check;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Streams;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Searches SQL text for things that a cache's declaration cannot account for, such as the clock.
 */
final class QueryTextCheck {
  private static final int FLAGS = Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CHARACTER_CLASS;
  private static final String NAME = "(?:\\w++|\"[^\"]*+\"|`[^`]*+`)";
  private static final String COLUMN = NAME + "(?:\\." + NAME + "){0,2}+";
  private static final Pattern CLOCK =
      Pattern.compile(
          "\\b(?:now|timeofday|sysdate|curdate|curtime)\\s*\\(\\s*\\d?\\s*\\)"
              + "|\\b(?:clock|statement|transaction|unix)_timestamp\\s*\\(\\s*\\)"
              + "|\\butc_(?:date|time|timestamp)\\b"
              + "|(?<![\\w.\"])(?:current_(?:date|time|timestamp)|localtime|localtimestamp)\\b"
              + "|\\bage\\s*\\([^,()]*+\\)",
          FLAGS);

  /** Matches functions that read sequences, large objects, files or other databases. */
  private static final Pattern UNLOGGED =
      Pattern.compile(
          "\\b(?:nextval|currval|lastval|lo_get|loread|dblink|pg_read_(?:binary_)?file|load_file)"
              + "(?=\\s*+\\()",
          FLAGS);

  private static final Pattern RELATIVE_TIME_LITERAL =
      Pattern.compile("'(?:now|today|tomorrow|yesterday)'", FLAGS);
  private static final Pattern CALL = Pattern.compile("(?<![\\w\"])(" + NAME + ")\\s*+\\(", FLAGS);
  private static final Pattern STAR =
      Pattern.compile("(?:\\bselect|\\bdistinct|[,.])\\s*+\\*", FLAGS);
  private static final Pattern SOURCE =
      Pattern.compile("\\b(?:from|join)\\s++(?:" + NAME + "\\.)?(" + NAME + ")", FLAGS);
  private static final Pattern WORD = Pattern.compile(NAME, FLAGS);

  private QueryTextCheck() {}

  /** Returns the expression with which the query reads the clock, if there is one. */
  static Optional<String> findClockRead(NamedParameterQuery query, QueryAnalysis analysis) {
    // A literal such as 'now' is missing from the plan if the parser converted it to a time.
    Stream<String> timeLiterals =
        analysis.plan().stream()
            .flatMap(
                plan ->
                    matches(RELATIVE_TIME_LITERAL, query.text())
                        .filter(literal -> !plan.contains(literal + "::")));
    return Stream.concat(code(query, analysis).flatMap(sql -> matches(CLOCK, sql)), timeLiterals)
        .findFirst();
  }

  /** Returns a function in the query whose input no log shows, such as {@code nextval}, if any. */
  static Optional<String> findUnloggedInput(NamedParameterQuery query, QueryAnalysis analysis) {
    return code(query, analysis).flatMap(sql -> matches(UNLOGGED, sql)).findFirst();
  }

  /** Returns every name that is followed by a parenthesis, and so may be a function call. */
  static List<String> calls(NamedParameterQuery query, QueryAnalysis analysis) {
    return code(query, analysis)
        .flatMap(sql -> CALL.matcher(sql).results())
        .map(call -> unquoted(call.group(1)))
        .distinct()
        .toList();
  }

  /** Returns the names of the functions and operators that some SQL may use. */
  static List<String> callsAndOperators(String code) {
    String plain = NamedParameterQuery.withoutLiterals(code);
    return Stream.concat(
            CALL.matcher(plain).results().map(call -> unquoted(call.group(1))),
            SqlNameTokenizer.operators(plain).stream())
        .distinct()
        .toList();
  }

  /** Returns every name in the query, in lower case. */
  static Set<String> names(NamedParameterQuery query) {
    return matches(WORD, NamedParameterQuery.withoutLiterals(query.sql()))
        .map(name -> unquoted(name).toLowerCase(Locale.ROOT))
        .collect(toSet());
  }

  static boolean selectsAll(NamedParameterQuery query) {
    return STAR.matcher(NamedParameterQuery.withoutLiterals(query.sql())).find();
  }

  /** Counts how often a table follows FROM or JOIN. */
  static long countReadsOf(NamedParameterQuery query, TableName table) {
    return SOURCE
        .matcher(NamedParameterQuery.withoutLiterals(query.sql()))
        .results()
        .filter(source -> unquoted(source.group(1)).equalsIgnoreCase(table.table()))
        .count();
  }

  /**
   * Whether every use of a parameter has the form {@code column = :name}. If {@code folded} is set,
   * both sides must be wrapped in {@code lower()}.
   */
  static boolean comparesPlainly(NamedParameterQuery query, String parameter, boolean folded) {
    String sql =
        NamedParameterQuery.withoutLiterals(
            query.sql(i -> query.parameters().get(i).equals(parameter) ? "\0" : "?"));
    String value = "(?:\0(?:::\\w++)?|cast\\s*\\(\\s*\0\\s+as\\s+\\w++\\s*\\))";
    String column = COLUMN;
    if (folded) {
      value = lowered(value);
      column = lowered(column);
    }
    Pattern plain =
        Pattern.compile(
            "(?:[(,]|\\b(?:where|and|or|on|having)\\b)\\s*+(?:%1$s\\s*=\\s*%2$s|%2$s\\s*=\\s*%1$s)(?!\\s*+(?:[-+*/%%|^&#<>\\[(:]|collate\\b|at\\b))"
                .formatted(column, value),
            FLAGS);
    return !plain.matcher(sql).replaceAll("").contains("\0");
  }

  private static String lowered(String expression) {
    return "lower\\s*\\(\\s*" + expression + "\\s*\\)";
  }

  private static Stream<String> code(NamedParameterQuery query, QueryAnalysis analysis) {
    return Streams.concat(
            Stream.of(query.text()), analysis.views().stream(), analysis.plan().stream())
        .map(NamedParameterQuery::withoutLiterals);
  }

  private static Stream<String> matches(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(MatchResult::group);
  }

  private static String unquoted(String name) {
    return name.startsWith("\"") || name.startsWith("`")
        ? name.substring(1, name.length() - 1)
        : name.toLowerCase(Locale.ROOT);
  }
}
