package dev.freshet.server;

import static dev.freshet.server.GeneratedTables.quoted;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The literals and parameters of one generated query. One in six has another type or collation than
 * its column, or a cast that changes it.
 */
final class GeneratedConstants {
  private static final Pattern MARKER = Pattern.compile("«(\\d+)»");

  private final Random random;
  private final boolean postgres;
  private final boolean mayBind;
  private final List<Object> bound = new ArrayList<>();

  record GeneratedQuery(String sql, List<Object> parameters) {}

  GeneratedConstants(Random random, boolean postgres, boolean mayBind) {
    this.random = random;
    this.postgres = postgres;
    this.mayBind = mayBind;
  }

  /** Puts the parameters into the order of the text, which is not the order of generation. */
  GeneratedQuery finish(String text) {
    return new GeneratedQuery(
        MARKER.matcher(text).replaceAll("?"),
        MARKER.matcher(text).results().map(this::valueOf).toList());
  }

  String forColumn(String column) {
    if (random.nextInt(30) == 0) {
      return constant(null, "null");
    }
    boolean odd = random.nextInt(6) == 0;
    int number = 1 + random.nextInt(GeneratedTables.MAX_ID);
    return switch (column) {
      case "word", "code" -> text(odd);
      case "label" ->
          postgres || !odd
              ? quoted(pick(GeneratedTables.LABELS))
              : pick(List.of("1", "'1'", "'A'", "'b '", "2"));
      case "born" ->
          odd
              ? pick(List.of("'2020-1-%d'", "'2020-01-0%d 00:00:00'", "{d '2020-01-0%d'}"))
                  .formatted(number)
              : constant(LocalDate.of(2020, 1, number), "date '2020-01-0" + number + "'");
      default -> odd ? oddNumber(number) : constant(number, "" + number);
    };
  }

  /** Returns one of PostgreSQL's arrays of whole numbers. */
  String array() {
    int first = 1 + random.nextInt(GeneratedTables.MAX_ID);
    int second = 1 + random.nextInt(GeneratedTables.MAX_ID);
    return constant(
        new Integer[] {first, second},
        pick(List.of("array[%d, %d]", "'{%d,%d}'", "'{%d,null,%d}'::bigint[]"))
            .formatted(first, second));
  }

  private String oddNumber(int number) {
    return switch (random.nextInt(6)) {
      case 0 -> constant((double) number, number + "e0");
      case 1 -> constant(new BigDecimal(number + ".50"), number + ".50");
      case 2 -> constant(new BigDecimal(number + ".0"), number + ".000");
      case 3 -> postgres ? "'0" + number + "'" : constant(number + "x", "'" + number + "x'");
      case 4 -> "cast(" + number + ".6 as " + (postgres ? "int)" : "signed)");
      default -> constant((long) number, "" + number) + " + 1";
    };
  }

  private String text(boolean odd) {
    String text = random.nextInt(40) == 0 ? "ⓐ" : pick(GeneratedTables.TEXTS);
    String plain = constant(text, quoted(text));
    if (!odd) {
      return plain;
    } else if (postgres) {
      return "cast(" + plain + " as " + pick(List.of("bpchar", "varchar(1)", "text")) + ")";
    }
    int number = random.nextInt(3);
    return switch (random.nextInt(4)) {
      case 0 -> "binary " + plain;
      case 1 -> plain + " collate utf8mb4_general_ci";
      default -> constant(number, "" + number);
    };
  }

  private String constant(Object value, String literal) {
    if (!mayBind || random.nextBoolean()) {
      return literal;
    }
    bound.add(value);
    return "«" + (bound.size() - 1) + "»";
  }

  private Object valueOf(MatchResult marker) {
    return bound.get(Integer.parseInt(marker.group(1)));
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
