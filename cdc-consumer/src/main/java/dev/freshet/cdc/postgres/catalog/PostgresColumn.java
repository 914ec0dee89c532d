package dev.freshet.cdc.postgres.catalog;

import dev.freshet.cdc.check.CatalogColumn;
import dev.freshet.cdc.check.SetupProblem;
import dev.freshet.core.key.KeyType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/**
 * A column of a PostgreSQL table or query result.
 *
 * @param declaredType the type as a user would write it
 * @param baseType the name of the built-in type under any domains, or {@code enum} or {@code
 *     citext}
 * @param exact whether the column's collation is deterministic, so that only identical texts are
 *     equal
 */
record PostgresColumn(
    String name,
    String declaredType,
    String baseType,
    boolean notNull,
    boolean generated,
    boolean exact)
    implements CatalogColumn {
  private static final String KEY_TYPES =
      "Choose a column of an integer type, numeric, text, char(n), uuid, boolean, date, a timestamp"
          + " type, an enum or bytea.";

  static PostgresColumn read(ResultSet row) throws SQLException {
    return new PostgresColumn(
        row.getString("attname"),
        row.getString("declared_type"),
        row.getString("base_type"),
        row.getBoolean("attnotnull"),
        row.getBoolean("generated"),
        row.getBoolean("exact"));
  }

  /**
   * Returns empty for floats, an unfolded {@code citext}, and any other type whose equal values
   * have no single text.
   */
  @Override
  public Optional<KeyType> keyType(boolean folded) {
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

  @Override
  public Optional<SetupProblem> loggingProblem(String subject) {
    return generated
        ? SetupProblem.of(
            subject + " is generated, and the log does not show generated columns.",
            "Choose another column.")
        : Optional.empty();
  }

  /**
   * Accepts a column that could be a key if it were folded. The database does the comparing, so a
   * parameter only needs a value that the log shows.
   */
  @Override
  public Optional<SetupProblem> parameterProblem(String subject) {
    return keyType(/* folded= */ true).isEmpty()
        ? SetupProblem.unsupportedParameterType(subject, declaredType, KEY_TYPES)
        : Optional.empty();
  }

  @Override
  public Optional<SetupProblem> keyProblem(String subject, boolean folded) {
    if (keyType(folded).isEmpty()) {
      return SetupProblem.unsupportedKeyType(
          subject,
          declaredType,
          keyType(/* folded= */ true).isPresent() ? "Set `fold: lower`." : KEY_TYPES);
    }
    if (folded && Set.of("enum", "bpchar").contains(baseType)) {
      return SetupProblem.of(
          subject + " has the type " + declaredType + ", which cannot be folded.",
          "Name the parts to fold, as in `fold: {email: lower}`.");
    }
    if (!exact) {
      return SetupProblem.of(
          subject + " has a nondeterministic collation, so several spellings find one row.",
          "Choose another column as the key.");
    }
    return Optional.empty();
  }

  @Override
  public Optional<SetupProblem> spellingProblem(String subject) {
    return Optional.empty();
  }
}
