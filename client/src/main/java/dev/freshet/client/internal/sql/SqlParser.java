package dev.freshet.client.internal.sql;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.function.Supplier;

/** Parses queries by an allow-list grammar, and remembers the outcomes. Thread-safe. */
public final class SqlParser {
  /** The limit on a text's length, in characters. */
  public static final int MAX_LENGTH = 256 << 10;

  /** The limit on the total length of the remembered texts. The least used are dropped. */
  private static final int MAX_CACHED_CHARACTERS = 2 << 20;

  private static final int ENTRY_OVERHEAD = 64;

  private record ParserInput(String sql, SqlSyntax syntax, boolean placeholders) {}

  private final Cache<ParserInput, Supplier<ParsedStatement>> outcomes =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_CACHED_CHARACTERS)
          .<ParserInput, Supplier<ParsedStatement>>weigher(
              (input, outcome) -> input.sql().length() + ENTRY_OVERHEAD)
          .build();

  /**
   * Parses a text of any number of queries.
   *
   * @param placeholders whether the driver replaces each question mark with a value
   * @throws RefusedSqlException if the text writes, or has anything that the grammar lacks
   */
  public ParsedStatement parse(String sql, SqlSyntax syntax, boolean placeholders) {
    ParserInput input = new ParserInput(sql, syntax, placeholders);
    return (sql.length() > MAX_LENGTH
            ? outcomeOf(input)
            : outcomes.get(input, SqlParser::outcomeOf))
        .get();
  }

  private static Supplier<ParsedStatement> outcomeOf(ParserInput input) {
    try {
      ParsedStatement parsed =
          StatementParser.parse(input.sql(), input.syntax(), input.placeholders());
      return () -> parsed;
    } catch (RefusedSqlException refusal) {
      return () -> {
        throw refusal;
      };
    }
  }
}
