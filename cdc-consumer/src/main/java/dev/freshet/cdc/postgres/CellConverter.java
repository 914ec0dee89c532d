package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.LogEvent;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import io.debezium.connector.postgresql.UnchangedToastedReplicationMessageColumn;
import io.debezium.data.SpecialValueDecimal;
import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Properties;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Replaces Debezium's conversion of every column, which invents values for NULLs, turns dates into
 * numbers and failures into NULLs. Public only so that Debezium can create it.
 */
public final class CellConverter implements CustomConverter<SchemaBuilder, RelationalColumn> {
  /** No PostgreSQL text contains a NUL. */
  private static final String UNKNOWN = "\0";

  @Override
  public void configure(Properties properties) {}

  @Override
  public void converterFor(
      RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
    boolean binary = column.jdbcType() == Types.BINARY;
    registration.register(
        SchemaBuilder.string().optional(), value -> value == null ? null : text(value, binary));
  }

  /** Reads a column of a row that this converter made. */
  static LogEvent.Cell cell(@Nullable Struct row, String column) {
    if (row == null || row.schema().field(column) == null) {
      return LogEvent.NoText.UNKNOWN;
    }
    Object text = row.getWithoutDefault(column);
    if (text == null) {
      return LogEvent.NoText.NULL;
    }
    return text.equals(UNKNOWN) ? LogEvent.NoText.UNKNOWN : new LogEvent.Text(text.toString());
  }

  private static String text(Object value, boolean binary) {
    if (UnchangedToastedReplicationMessageColumn.isUnchangedToastedValue(value)) {
      return UNKNOWN;
    } else if (binary && value instanceof byte[] bytes) {
      // More than this is too long for a key in any case.
      return KeyType.BYTES.canonical(
          Arrays.copyOf(bytes, Math.min(bytes.length, KeyShape.LARGEST_KEY_BYTES)));
    } else if (value instanceof Instant timestamp) {
      // A timestamp without time zone arrives as if it were in UTC.
      return timestamp.toString().replace("Z", "");
    }
    boolean printsExactly =
        value instanceof String
            || value instanceof Integer
            || value instanceof Long
            || value instanceof Boolean
            || value instanceof SpecialValueDecimal
            || value instanceof LocalDate
            || value instanceof OffsetDateTime;
    return printsExactly ? value.toString() : UNKNOWN;
  }
}
