package dev.freshet.client.internal.observe;

import dev.freshet.client.internal.analysis.StatementAnalyzer;
import dev.freshet.core.key.KeyShape;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Date;
import java.sql.JDBCType;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of one observed statement. Outside a load, this only keeps each call's arguments.
 * A value that the driver would convert on its way counts as unknown.
 */
final class BoundParameters {
  private static final Set<String> PLAIN_SETTERS =
      Set.of(
          "setByte",
          "setShort",
          "setInt",
          "setLong",
          "setBigDecimal",
          "setBoolean",
          "setString",
          "setNString",
          "setBytes",
          "setObject");

  private final List<@Nullable SetterCall> calls = new ArrayList<>();

  private record SetterCall(String setter, List<@Nullable Object> arguments) {}

  /** Records a call that the driver has accepted, so that its index is in range. */
  void set(int index, String setter, Object[] arguments) {
    while (calls.size() < index) {
      calls.add(null);
    }
    if (arguments[1] instanceof byte[] bytes) {
      // The driver may have made its copy already. No key is longer than this.
      arguments[1] =
          bytes.length <= KeyShape.MAX_KEY_BYTES ? bytes.clone() : StatementAnalyzer.UNKNOWN_VALUE;
    }
    if (index > 0) {
      calls.set(index - 1, new SetterCall(setter, Arrays.asList(arguments)));
    }
  }

  /** Returns the values as {@link StatementAnalyzer#analyze} takes them. */
  List<@Nullable Object> values() {
    List<@Nullable Object> values = new ArrayList<>();
    calls.forEach(
        call -> values.add(call == null ? StatementAnalyzer.UNKNOWN_VALUE : valueOf(call)));
    return values;
  }

  private static @Nullable Object valueOf(SetterCall call) {
    Object value = call.arguments().get(1);
    Object third = call.arguments().size() > 2 ? call.arguments().get(2) : null;
    if (value == null || call.setter().equals("setNull")) {
      return null;
    } else if (value instanceof Array || value instanceof Object[]) {
      return elementsOf(value);
    } else if (value instanceof Date date) {
      return call.arguments().size() == 2 ? date.toLocalDate() : StatementAnalyzer.UNKNOWN_VALUE;
    }
    Object type = third instanceof JDBCType named ? named.getVendorTypeNumber() : third;
    boolean plain =
        type == null
            || (type instanceof Integer code
                && call.arguments().size() == 3
                && keepsValue(code, value));
    return plain && PLAIN_SETTERS.contains(call.setter()) ? value : StatementAnalyzer.UNKNOWN_VALUE;
  }

  /** Whether a value is the same once it has been sent as this SQL type. */
  private static boolean keepsValue(int type, Object value) {
    return switch (type) {
      case Types.OTHER -> true;
      case Types.BIGINT -> value instanceof Long || value instanceof Integer;
      case Types.INTEGER -> value instanceof Integer;
      case Types.NUMERIC, Types.DECIMAL -> value instanceof BigDecimal;
      case Types.VARCHAR, Types.NVARCHAR, Types.LONGVARCHAR -> value instanceof String;
      case Types.BINARY, Types.VARBINARY -> value instanceof byte[];
      case Types.DATE -> value instanceof LocalDate;
      default -> false;
    };
  }

  /** An array of {@code char(n)} compares without its padding, unlike a list of strings. */
  private static Object elementsOf(Object value) {
    try {
      Object elements =
          value instanceof Array array && array.getBaseType() != Types.CHAR
              ? array.getArray()
              : value;
      return elements instanceof Object[] items
          ? Arrays.asList(items)
          : StatementAnalyzer.UNKNOWN_VALUE;
    } catch (SQLException unreadable) {
      return StatementAnalyzer.UNKNOWN_VALUE;
    }
  }
}
