package dev.freshet.cdc.mysql.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import dev.freshet.cdc.check.SetupProblem;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.mysql.binlog.BinlogColumnValue;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.SqlDialect;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A table as the catalog describes it. {@link TableDefinitionFormat} writes it for a checkpoint's
 * digest.
 *
 * @param kind {@code TABLE_TYPE}
 * @param hashed whether the table has one of MariaDB's long unique keys, for which rows have a
 *     hidden column
 * @param cascades the table's foreign keys whose actions change its rows
 */
public record TableDefinition(
    TableName name,
    String kind,
    String engine,
    List<MySqlColumn> columns,
    List<String> primaryKey,
    List<List<String>> uniqueKeys,
    boolean hashed,
    List<ForeignKey> cascades) {
  private static final String WHERE = " where table_schema = ? and table_name = ?";

  private record IndexPart(String index, @Nullable String column, boolean hashed) {}

  /**
   * Reads a table's definition; empty if the table does not exist, or the user has no privilege on
   * it.
   */
  static Optional<TableDefinition> read(SqlConnection sql, MySqlTableNaming names, TableName name)
      throws SQLException {
    Object[] which = {name.schema(), name.table()};
    Optional<List<String>> table =
        sql.first(
            "select table_type, coalesce(engine, '') from information_schema.tables" + WHERE,
            row -> List.of(row.getString(1), row.getString(2)),
            which);
    if (table.isEmpty()) {
      return Optional.empty();
    }
    List<IndexPart> parts =
        sql.list(
            "select index_name, column_name, index_type = 'HASH' from information_schema.statistics"
                + WHERE
                + " and non_unique = 0 order by index_name, seq_in_index",
            row -> new IndexPart(row.getString(1), row.getString(2), row.getBoolean(3)),
            which);
    // An index part that is an expression has no column, so that index proves no key unique.
    Map<String, List<String>> unique =
        parts.stream()
            .collect(
                groupingBy(
                    IndexPart::index,
                    TreeMap::new,
                    mapping(part -> Strings.nullToEmpty(part.column()), toList())));
    return Optional.of(
        new TableDefinition(
            name,
            table.get().get(0),
            table.get().get(1),
            sql.list(
                "select column_name, data_type, column_type, collation_name, extra from"
                    + " information_schema.columns"
                    + WHERE
                    + " order by ordinal_position",
                MySqlColumn::read,
                which),
            unique.getOrDefault("PRIMARY", List.of()),
            List.copyOf(unique.values()),
            parts.stream().anyMatch(IndexPart::hashed),
            table.get().get(0).equals("VIEW")
                ? List.of()
                : ForeignKey.cascadingInto(sql, names, name)));
  }

  /** Returns a problem if the table's changes cannot be captured from the binlog. */
  Optional<SetupProblem> captureProblem() {
    String alter = "ALTER TABLE " + SqlDialect.MYSQL.name(name);
    if (kind.equals("SYSTEM VERSIONED")) {
      return SetupProblem.of(
          name
              + " is system-versioned, so the binlog shows its deletes as updates and its history"
              + " as rows.",
          "Do not depend on it.");
    } else if (!kind.equals("BASE TABLE")) {
      return SetupProblem.of(
          name + " is a " + kind.toLowerCase(Locale.ROOT) + ", and so has no changes in the log.",
          "Use a `query` cache, with the tables that it reads under depends-on.");
    } else if (!engine.equals("InnoDB")) {
      return SetupProblem.of(
          name + " uses the engine " + engine + ", whose rows need not follow the binlog.",
          engine.matches("MyISAM|Aria")
              ? alter + " ENGINE = InnoDB;  -- writes wait while this copies the table"
              : "Do not depend on it.");
    }
    return columns.stream().anyMatch(MySqlColumn::hasOldFractions)
        ? SetupProblem.of(
            name + " keeps times in the format of MariaDB 5.3, which the binlog does not describe.",
            alter + " FORCE;  -- with mysql56_temporal_format = ON; it rebuilds the table")
        : Optional.empty();
  }

  /** Reads one column of a row in the binlog, where hidden columns follow the others. */
  public LogEvent.Cell cell(List<BinlogColumnValue> row, String column) {
    int position = Iterables.indexOf(columns, each -> each.name().equalsIgnoreCase(column));
    boolean fits = hashed ? row.size() > columns.size() : row.size() == columns.size();
    return position >= 0 && fits
        ? columns.get(position).cell(row.get(position))
        : LogEvent.NoTextCell.UNKNOWN;
  }
}
