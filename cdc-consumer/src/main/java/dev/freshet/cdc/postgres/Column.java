package dev.freshet.cdc.postgres;

import dev.freshet.core.key.KeyType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;

/**
 * A column.
 *
 * @param declaredType the type as a user would write it
 * @param baseType the name of the built-in type under any domains, or {@code enum}
 * @param exact whether its collation takes only identical texts for equal
 */
record Column(
    String name,
    String declaredType,
    String baseType,
    boolean notNull,
    boolean generated,
    boolean exact) {
  static Column read(ResultSet row) throws SQLException {
    return new Column(
        row.getString("attname"),
        row.getString("declared_type"),
        row.getString("base_type"),
        row.getBoolean("attnotnull"),
        row.getBoolean("generated"),
        row.getBoolean("exact"));
  }

  /** Empty for floats, {@code citext} and all else whose equal values have no one spelling. */
  Optional<KeyType> keyType() {
    return Optional.ofNullable(
        switch (baseType) {
          case "int2", "int4", "int8" -> KeyType.INTEGER;
          case "numeric" -> KeyType.NUMERIC;
          case "text", "varchar", "enum" -> KeyType.TEXT;
          case "bpchar" -> KeyType.PADDED_TEXT;
          case "uuid" -> KeyType.UUID;
          case "bool" -> KeyType.BOOLEAN;
          case "date" -> KeyType.DATE;
          case "timestamp" -> KeyType.TIMESTAMP;
          case "timestamptz" -> KeyType.INSTANT;
          case "bytea" -> KeyType.BYTES;
          default -> null;
        });
  }
}
