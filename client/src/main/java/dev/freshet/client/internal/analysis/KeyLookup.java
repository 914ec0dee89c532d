package dev.freshet.client.internal.analysis;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.core.watch.WatchedColumn;
import dev.freshet.core.watch.WatchedColumn.IndexKind;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Reads the values by which some rows join to other tables. The query has no {@code DISTINCT}, so
 * that its limit bounds the rows that the server reads through the index.
 */
final class KeyLookup {
  private static final Set<KeyType> PLAIN_TYPES =
      Set.of(KeyType.INTEGER, KeyType.NUMERIC, KeyType.UUID, KeyType.BYTES);

  private final SqlDialect dialect;
  private final Connection connection;

  KeyLookup(SqlDialect dialect, Connection connection) {
    this.dialect = dialect;
    this.connection = connection;
  }

  /** Whether an index finds these rows, and no value can make the query fail. */
  static boolean canFind(RowSelection rows) {
    return rows.values().size() == 1
        && rows.values().keySet().stream()
            .allMatch(column -> column.index() != IndexKind.NONE && canRead(column));
  }

  /**
   * Whether a column's values pass through the driver unchanged, whatever the session's settings. A
   * PostgreSQL enum rejects any text that is not one of its labels.
   */
  static boolean canRead(WatchedColumn column) {
    KeyType type = column.type();
    return type != null
        && (PLAIN_TYPES.contains(type)
            || (ValueConverter.isText(type)
                && type != KeyType.FOLDED_TEXT
                && !column.collation().isEmpty()
                && !column.collation().startsWith("enum ")));
  }

  /**
   * Returns the values of each wanted column in the rows. A column is missing if one of its values
   * has no canonical text. Returns empty if there are more than {@code limit} rows.
   */
  Optional<Map<WatchedColumn, Set<ColumnValue>>> read(
      TableName table, RowSelection rows, List<WatchedColumn> wanted, int limit)
      throws SQLException {
    Map<WatchedColumn, Set<ColumnValue>> found = new HashMap<>();
    wanted.forEach(column -> found.put(column, new LinkedHashSet<>()));
    if (rows.size() == 0) {
      return Optional.of(found);
    }
    WatchedColumn key = rows.values().keySet().iterator().next();
    Collection<ColumnValue> keys = rows.values().values().iterator().next();
    String sql =
        "select %s from %s where %s in (%s) limit ?"
            .formatted(
                wanted.stream().map(column -> dialect.quote(column.name())).collect(joining(", ")),
                dialect.name(table),
                dialect.quote(key.name()),
                String.join(", ", Collections.nCopies(keys.size(), "?")));
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      int index = 0;
      for (ColumnValue value : keys) {
        dialect.bind(statement, ++index, requireNonNull(key.type()), value.spelled());
      }
      statement.setLong(++index, limit + 1L);
      // A limit that the URL gives every statement would hide rows.
      statement.setMaxRows(0);
      try (ResultSet row = statement.executeQuery()) {
        for (int count = 1; row.next(); count++) {
          if (count > limit) {
            return Optional.empty();
          }
          addRow(row, wanted, found);
        }
      }
    }
    return Optional.of(found);
  }

  private void addRow(
      ResultSet row, List<WatchedColumn> wanted, Map<WatchedColumn, Set<ColumnValue>> found)
      throws SQLException {
    for (int i = 0; i < wanted.size(); i++) {
      KeyType type = requireNonNull(wanted.get(i).type());
      Set<ColumnValue> values = found.get(wanted.get(i));
      Object value = dialect.key(row, i + 1, type);
      if (values == null || value == null) {
        continue;
      }
      try {
        values.add(ColumnValue.of(type, value));
      } catch (IllegalArgumentException notANumber) {
        found.remove(wanted.get(i));
      }
      // MySQL sends a question mark for a character that the connection's character set lacks.
      if (dialect == SqlDialect.MYSQL && value instanceof String text && text.contains("?")) {
        found.remove(wanted.get(i));
      }
    }
  }
}
