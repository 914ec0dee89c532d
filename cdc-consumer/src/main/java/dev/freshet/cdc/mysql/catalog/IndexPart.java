package dev.freshet.cdc.mysql.catalog;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Strings;
import dev.freshet.cdc.check.ColumnTagging;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.watch.WatchedColumn;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * One column of one index: a row of {@code information_schema.statistics}.
 *
 * @param column empty if the part is an expression
 * @param position counts from 1
 * @param type such as {@code BTREE}
 * @param visible whether the optimizer may use the index
 */
record IndexPart(
    String index, String column, int position, boolean unique, String type, boolean visible) {
  static IndexPart read(ResultSet row) throws SQLException {
    // MySQL has only the first of these columns, and MariaDB only the second.
    List<String> labels = SqlConnection.labels(row.getMetaData());
    boolean hidden =
        (labels.contains("IS_VISIBLE") && row.getString("IS_VISIBLE").equals("NO"))
            || (labels.contains("IGNORED") && row.getString("IGNORED").equals("YES"));
    return new IndexPart(
        row.getString("INDEX_NAME"),
        Strings.nullToEmpty(row.getString("COLUMN_NAME")),
        row.getInt("SEQ_IN_INDEX"),
        row.getInt("NON_UNIQUE") == 0,
        row.getString("INDEX_TYPE"),
        !hidden);
  }

  /**
   * Returns what a table's indexes and foreign keys say of each column, by its name in lower case.
   */
  static Map<String, ColumnTagging.ColumnUse> columnUses(
      List<IndexPart> parts, List<ForeignKey> foreignKeys) {
    Set<String> composite =
        parts.stream().filter(part -> part.position > 1).map(IndexPart::index).collect(toSet());
    Map<String, ColumnTagging.ColumnUse> uses = new TreeMap<>();
    for (IndexPart part : parts) {
      uses.merge(
          part.column.toLowerCase(Locale.ROOT),
          new ColumnTagging.ColumnUse(
              part.kind(composite.contains(part.index)), part.index.equals("PRIMARY")),
          ColumnTagging.ColumnUse::and);
    }
    foreignKeys.stream()
        .flatMap(key -> key.columns().stream())
        .forEach(
            column ->
                uses.merge(
                    column.toLowerCase(Locale.ROOT),
                    new ColumnTagging.ColumnUse(WatchedColumn.IndexKind.NONE, true),
                    ColumnTagging.ColumnUse::and));
    return uses;
  }

  boolean hashed() {
    return type.equals("HASH");
  }

  /**
   * In InnoDB, only MariaDB's long unique keys are hashes, and they cannot be used to find rows.
   */
  private WatchedColumn.IndexKind kind(boolean ofComposite) {
    if (position > 1 || !visible || !type.equals("BTREE")) {
      return WatchedColumn.IndexKind.NONE;
    }
    return unique && !ofComposite
        ? WatchedColumn.IndexKind.UNIQUE
        : WatchedColumn.IndexKind.LEADING;
  }
}
