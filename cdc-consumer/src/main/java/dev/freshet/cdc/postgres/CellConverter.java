package dev.freshet.cdc.postgres;

import com.google.common.hash.Hashing;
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

  private static final String UNCHANGED = "\0\0";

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
    return switch (text.toString()) {
      case UNKNOWN -> LogEvent.NoText.UNKNOWN;
      case UNCHANGED -> LogEvent.NoText.UNCHANGED;
      default -> new LogEvent.Text(text.toString());
    };
  }

  private static String text(Object value, boolean binary) {
    if (UnchangedToastedReplicationMessageColumn.isUnchangedToastedValue(value)) {
      return UNCHANGED;
    } else if (binary && value instanceof byte[] bytes) {
      // What is too long for a key is only compared, and its text is no bytea.
      return bytes.length <= KeyShape.LARGEST_KEY_BYTES
          ? KeyType.BYTES.canonical(bytes)
          : "\\x#" + Hashing.sha256().hashBytes(bytes);
    } else if (value instanceof Instant timestamp) {
      // A timestamp without time zone arrives as if it were in UTC.
      return timestamp.toString().replace("Z", "");
    }
    boolean printsExactly =
        value instanceof String
            || value instanceof Integer
            || value instanceof Long
            || value instanceof Float
            || value instanceof Double
            || value instanceof Boolean
            || value instanceof SpecialValueDecimal
            || value instanceof LocalDate
            || value instanceof OffsetDateTime;
    return printsExactly ? value.toString() : UNKNOWN;
  }
}
