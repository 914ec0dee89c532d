package dev.freshet.cdc.postgres;

import dev.freshet.core.key.KeyType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/**
 * A column.
 *
 * @param declaredType the type as a user would write it
 * @param baseType the name of the built-in type under any domains, or {@code enum} or {@code
 *     citext}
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

  /**
   * Empty for floats, an unfolded {@code citext} and all else whose equal values have no one text.
   */
  Optional<KeyType> keyType(boolean folded) {
    if (folded && Set.of("text", "varchar", "citext").contains(baseType)) {
      return Optional.of(KeyType.FOLDED_TEXT);
    }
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
