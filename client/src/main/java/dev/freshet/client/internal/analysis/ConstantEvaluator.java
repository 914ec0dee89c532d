package dev.freshet.client.internal.analysis;

import static dev.freshet.client.internal.analysis.StatementAnalyzer.UNKNOWN_VALUE;

import dev.freshet.client.internal.sql.SqlExpression;
import dev.freshet.client.internal.sql.SqlExpression.ArrayConstructor;
import dev.freshet.client.internal.sql.SqlExpression.Placeholder;
import dev.freshet.client.internal.sql.SqlExpression.SqlLiteral;
import dev.freshet.client.internal.sql.SqlExpression.TypeCast;
import dev.freshet.core.key.KeyType;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out the Java values of literals, parameters, and the casts that cannot change them. */
final class ConstantEvaluator {
  private static final Pattern PLAIN_ELEMENT = Pattern.compile("\"[\\w .@-]*+\"|[\\w.@-]++");

  private final List<@Nullable Object> parameters;
  private final boolean postgres;
  private final boolean inView;

  ConstantEvaluator(List<@Nullable Object> parameters, boolean postgres, boolean inView) {
    this.parameters = parameters;
    this.postgres = postgres;
    this.inView = inView;
  }

  /**
   * Returns null for NULL, a list for an array, and {@link StatementAnalyzer#UNKNOWN_VALUE} for
   * anything that is not a known constant.
   */
  @Nullable Object valueOf(SqlExpression expression) {
    if (expression instanceof Placeholder placeholder) {
      return parameters.get(placeholder.index());
    } else if (expression instanceof SqlLiteral literal) {
      // The catalog leaves out the text of a view's strings.
      return inView && literal.value() instanceof String ? UNKNOWN_VALUE : literal.value();
    } else if (expression instanceof ArrayConstructor array) {
      return array.operands().stream().<@Nullable Object>map(this::valueOf).toList();
    } else if (expression instanceof TypeCast cast && (postgres || cast.type().equals("date"))) {
      return cast(valueOf(cast.operand()), cast.type());
    }
    return UNKNOWN_VALUE;
  }

  /** Returns an array's elements; null if the value is not a known array. */
  static @Nullable List<?> elementsOf(@Nullable Object value) {
    if (value instanceof List<?> elements) {
      return elements;
    }
    if (!(value instanceof String text) || !text.startsWith("{") || !text.endsWith("}")) {
      return null;
    }
    List<@Nullable Object> elements = new ArrayList<>();
    if (text.length() == 2) {
      return elements;
    }
    for (String element : text.substring(1, text.length() - 1).split(",", -1)) {
      if (!PLAIN_ELEMENT.matcher(element).matches()) {
        return null;
      }
      elements.add(element.equalsIgnoreCase("null") ? null : element.replace("\"", ""));
    }
    return elements;
  }

  private static @Nullable Object cast(@Nullable Object value, String type) {
    if (value == null) {
      // A user's cast may turn NULL into anything.
      return BuiltInFunctions.isPostgresType(type) ? null : UNKNOWN_VALUE;
    } else if (type.endsWith("[]")) {
      List<?> elements = elementsOf(value);
      String elementType = type.substring(0, type.length() - 2);
      return elements == null
          ? UNKNOWN_VALUE
          : elements.stream().<@Nullable Object>map(each -> cast(each, elementType)).toList();
    }
    try {
      return switch (type) {
        case "smallint", "int2", "int", "integer", "int4", "bigint", "int8" ->
            new BigDecimal(exactly(KeyType.INTEGER, value));
        case "numeric", "decimal" -> new BigDecimal(exactly(KeyType.NUMERIC, value));
        case "text", "varchar" -> exactly(KeyType.TEXT, value);
        case "uuid" -> UUID.fromString(exactly(KeyType.UUID, value));
        case "boolean", "bool" -> Boolean.valueOf(exactly(KeyType.BOOLEAN, value));
        case "date" -> LocalDate.parse(exactly(KeyType.DATE, value));
        case "bytea" -> value instanceof byte[] ? value : UNKNOWN_VALUE;
        default -> UNKNOWN_VALUE;
      };
    } catch (IllegalArgumentException changesTheValue) {
      return UNKNOWN_VALUE;
    }
  }

  private static String exactly(KeyType type, Object value) {
    return ValueConverter.convert(type, value, /* postgres= */ true).canonical();
  }
}
