package dev.freshet.cdc.mysql;

import com.google.common.collect.Iterables;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.settings.TableName;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A foreign key, by which a change to a parent's row changes others without the binlog showing it.
 */
record ForeignKey(
    List<String> columns,
    TableName parent,
    List<String> referenced,
    Action onDelete,
    Action onUpdate) {

  enum Action {
    NONE,
    CASCADE,
    SET_NULL;

    static Action of(int rule) {
      return switch (rule) {
        case DatabaseMetaData.importedKeyCascade -> CASCADE;
        case DatabaseMetaData.importedKeySetNull, DatabaseMetaData.importedKeySetDefault ->
            SET_NULL;
        default -> NONE;
      };
    }
  }

  /** Asks the driver, since MariaDB's catalog hides the rules from a user who may only read. */
  static List<ForeignKey> cascadingInto(Sql sql, Names names, TableName child) throws SQLException {
    Map<String, ForeignKey> keys = new TreeMap<>();
    try (ResultSet parts =
        sql.connection().getMetaData().getImportedKeys(child.schema(), null, child.table())) {
      while (parts.next()) {
        ForeignKey part =
            new ForeignKey(
                List.of(parts.getString("FKCOLUMN_NAME")),
                names.resolve(
                    new TableName(parts.getString("PKTABLE_CAT"), parts.getString("PKTABLE_NAME"))),
                List.of(parts.getString("PKCOLUMN_NAME")),
                Action.of(parts.getInt("DELETE_RULE")),
                Action.of(parts.getInt("UPDATE_RULE")));
        keys.merge(parts.getString("FK_NAME"), part, ForeignKey::followedBy);
      }
    }
    return keys.values().stream()
        .filter(key -> key.onDelete != Action.NONE || key.onUpdate != Action.NONE)
        .toList();
  }

  /** Returns the parent's columns that hold the values of these; empty unless it has them all. */
  Optional<List<String>> inParent(List<String> own) {
    List<Integer> positions = own.stream().map(this::positionOf).toList();
    return positions.contains(-1)
        ? Optional.empty()
        : Optional.of(positions.stream().map(referenced::get).toList());
  }

  boolean changesAnyOf(List<String> own) {
    return own.stream().anyMatch(column -> positionOf(column) >= 0);
  }

  private int positionOf(String column) {
    return Iterables.indexOf(columns, column::equalsIgnoreCase);
  }

  private ForeignKey followedBy(ForeignKey next) {
    return new ForeignKey(
        Stream.concat(columns.stream(), next.columns.stream()).toList(),
        parent,
        Stream.concat(referenced.stream(), next.referenced.stream()).toList(),
        onDelete,
        onUpdate);
  }
}
