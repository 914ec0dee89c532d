package dev.freshet.cdc.mysql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.freshet.core.key.KeyShape;
import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.BitSet;
import java.util.Properties;
import org.apache.kafka.connect.data.SchemaBuilder;

/**
 * Passes each value on as the binlog has it, so that a {@link MySqlColumn} can read it. Debezium's
 * own conversions follow its parse of the DDL, and turn failures into NULLs. Public only so that
 * Debezium can create it.
 */
public final class RawCells implements CustomConverter<SchemaBuilder, RelationalColumn> {
  /** Stands for a value that is too long for a key, or of a type that no key has. */
  static final String UNKNOWN = "?";

  /** Each other value begins with this. Bytes follow as the characters of the same numbers. */
  static final String KNOWN = "=";

  private static final int MOST_BYTES = 4 * KeyShape.LARGEST_KEY_BYTES;

  @Override
  public void configure(Properties properties) {}

  @Override
  public void converterFor(
      RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
    registration.register(
        SchemaBuilder.string().optional(), value -> value == null ? null : raw(value));
  }

  private static String raw(Object value) {
    if (value instanceof byte[] bytes) {
      return bytes.length <= MOST_BYTES ? KNOWN + new String(bytes, ISO_8859_1) : UNKNOWN;
    }
    boolean printsExactly =
        value instanceof Number
            || value instanceof Temporal
            || value instanceof Duration
            || value instanceof BitSet;
    return printsExactly ? KNOWN + value : UNKNOWN;
  }
}
