package dev.freshet.client.internal.analysis;

import dev.freshet.core.key.KeyType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns the constants that a column is compared with into its values. It does so only if every row
 * that the server finds equal to a constant has that constant's canonical text.
 */
final class ValueConverter {
  private static final Pattern DECIMAL = Pattern.compile("-?\\d{1,60}(\\.\\d{1,60})?");
  private static final Pattern ISO_DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");

  /** Whole numbers that stay exact when MySQL compares them as floats. */
  private static final Pattern SMALL_INTEGER = Pattern.compile("-?\\d{1,15}");

  /** Beyond this many digits, MySQL rounds a decimal or reads it as a float. */
  private static final int MAX_MYSQL_DIGITS = 30;

  private ValueConverter() {}

  /**
   * Converts all constants of one comparison, since the server may choose one type for all of them.
   * NULLs match no row, and are left out.
   *
   * @param isDeclared whether the load is a declared cache's, whose keys may come as strings
   * @return null if any constant cannot be converted
   */
  static @Nullable Set<ColumnValue> convertAll(
      KeyType type, List<?> constants, boolean postgres, boolean isDeclared) {
    boolean numbersAsText =
        isDeclared
            && type == KeyType.INTEGER
            && constants.stream()
                .allMatch(each -> each instanceof String s && SMALL_INTEGER.matcher(s).matches());
    Set<ColumnValue> values = new LinkedHashSet<>();
    try {
      for (Object constant : constants) {
        if (constant != null) {
          values.add(convert(type, constant, postgres || numbersAsText));
        }
      }
    } catch (IllegalArgumentException ofAnotherType) {
      return null;
    }
    return values;
  }

  /** Throws {@link IllegalArgumentException} if the constant cannot be converted. */
  static ColumnValue convert(KeyType type, Object constant, boolean postgres) {
    Object value = constant;
    if (!postgres && type == KeyType.INTEGER && constant instanceof Boolean flag) {
      value = flag ? 1 : 0;
    }
    if (!comparesExactly(type == KeyType.ANY ? KeyType.of(value) : type, value, postgres)) {
      throw new IllegalArgumentException("a value of another type");
    }
    return ColumnValue.of(type, value);
  }

  static boolean isText(@Nullable KeyType type) {
    return type != null
        && (type.isCollated()
            || type == KeyType.TEXT
            || type == KeyType.PADDED_TEXT
            || type == KeyType.FOLDED_TEXT);
  }

  /** PostgreSQL reads a string as a value of the column's type, or rejects the statement. */
  private static boolean comparesExactly(KeyType type, Object value, boolean postgres) {
    return switch (type) {
      case INTEGER, NUMERIC ->
          value instanceof String text
              ? postgres && DECIMAL.matcher(text).matches()
              : isExactNumber(value, postgres);
      case TEXT, PADDED_TEXT, FOLDED_TEXT, UCA_TEXT, GENERAL_TEXT, SWEDISH_TEXT ->
          value instanceof String || value instanceof Character;
      case UUID -> value instanceof UUID || value instanceof String;
      case BOOLEAN -> postgres && (value instanceof Boolean || value instanceof String);
      case DATE ->
          value instanceof LocalDate
              || (value instanceof String text && ISO_DATE.matcher(text).matches());
      // PostgreSQL's driver moves a time that the JVM's zone skips. MySQL may round a fraction.
      case TIMESTAMP ->
          value instanceof LocalDateTime time
              && (postgres
                  ? time.atZone(ZoneId.systemDefault()).toLocalDateTime().equals(time)
                  : time.equals(time.withNano(0)));
      // On MySQL, the instant depends on the session's zone.
      case INSTANT -> postgres && (value instanceof OffsetDateTime || value instanceof Instant);
      case BYTES -> value instanceof byte[];
      case ANY -> false;
    };
  }

  private static boolean isExactNumber(Object value, boolean postgres) {
    if (value instanceof BigInteger whole) {
      return isExactNumber(new BigDecimal(whole), postgres);
    } else if (value instanceof BigDecimal number) {
      return postgres
          || (number.precision() <= MAX_MYSQL_DIGITS
              && number.scale() >= 0
              && number.scale() <= MAX_MYSQL_DIGITS);
    }
    return value instanceof Integer
        || value instanceof Long
        || value instanceof Short
        || value instanceof Byte;
  }
}
