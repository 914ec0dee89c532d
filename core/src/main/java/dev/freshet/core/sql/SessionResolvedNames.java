package dev.freshet.core.sql;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheSource;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The names in a cache's definition that a session resolves for itself, by its search path or its
 * default database.
 *
 * @param tables the tables and views that a query names without a schema
 * @param functions the unqualified words that a query may call as functions
 * @param operatorsAndTypes the operators that a query uses, and the words that it may cast to
 * @param dependencies the names of the tables under {@code depends-on}, without their schemas
 */
public record SessionResolvedNames(
    List<String> tables,
    List<String> functions,
    List<String> operatorsAndTypes,
    List<String> dependencies) {
  private static final Pattern CALL =
      Pattern.compile(
          "(\\.\\s*+)?([\\w$]++|\"(?:[^\"]|\"\")++\"|`[^`]++`)(\\s*+\\()?",
          Pattern.UNICODE_CHARACTER_CLASS);

  private static final Pattern OPERATOR_OR_TYPE =
      Pattern.compile(
          "[-+*/<>=~!@#%^&|]++"
              + "|::\\s*+(?:\\w++|\"[^\"]++\")(?!\\.)"
              + "|\\bas\\s++(?:\\w++|\"[^\"]++\")(?=\\s*+\\))",
          Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CHARACTER_CLASS);

  /** Reserved words that often stand before a bracket. They are skipped only to save lookups. */
  private static final Set<String> KEYWORDS =
      Set.of("all", "and", "any", "as", "cast", "from", "in", "not", "on", "or", "select", "where");

  /** Extracts a cache's names, folding their case and removing quotes as PostgreSQL does. */
  public static SessionResolvedNames of(CacheSettings cache) {
    List<String> dependencies =
        cache.dependencies().stream().map(each -> each.table().table()).distinct().toList();
    if (!(cache.source() instanceof CacheSource.QueryRows rows)) {
      return new SessionResolvedNames(List.of(), List.of(), List.of(), dependencies);
    }
    String sql = rows.query().sql();
    List<String> functions =
        CALL.matcher(NamedParameterQuery.withoutLiterals(sql))
            .results()
            .filter(word -> word.group(1) == null && word.group(3) != null)
            .map(word -> folded(word.group(2)))
            .filter(name -> !KEYWORDS.contains(name))
            .distinct()
            .toList();
    List<String> operatorsAndTypes =
        OPERATOR_OR_TYPE
            .matcher(NamedParameterQuery.withoutLiterals(rows.query().text()))
            .results()
            .map(MatchResult::group)
            .map(match -> folded(match.replaceFirst("(?i)^(::|as\\b)\\s*", "")))
            .distinct()
            .toList();
    return new SessionResolvedNames(
        unqualifiedTables(sql), functions, operatorsAndTypes, dependencies);
  }

  /** Maps each table name in {@code depends-on} to the sorted schemas that it is declared in. */
  public static Map<String, List<String>> declaredSchemas(CacheSettings cache) {
    return cache.dependencies().stream()
        .map(each -> each.table().qualified())
        .sorted(comparing(TableName::toString))
        .collect(
            groupingBy(
                TableName::table, mapping(table -> String.valueOf(table.schema()), toList())));
  }

  /** Returns the tables and views that some SQL names without a schema. */
  public static List<String> unqualifiedTables(String sql) {
    return FromClauseScanner.sources(sql).stream()
        .filter(name -> name.size() == 1)
        .map(name -> folded(name.get(0)))
        .distinct()
        .toList();
  }

  /** Returns a name without its quotes, if it has any. */
  static String unquoted(String written) {
    String quote = written.substring(0, 1);
    return isQuoted(written)
        ? written.substring(1, written.length() - 1).replace(quote + quote, quote)
        : written;
  }

  private static String folded(String written) {
    if (isQuoted(written)) {
      return unquoted(written);
    }
    StringBuilder lower = new StringBuilder();
    written.chars().forEach(c -> lower.append((char) (c < 128 ? Character.toLowerCase(c) : c)));
    return lower.toString();
  }

  private static boolean isQuoted(String written) {
    return written.startsWith("\"") || written.startsWith("`");
  }
}
