package dev.freshet.cdc.mysql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.mysql.catalog.MySqlFlavor;
import dev.freshet.cdc.mysql.catalog.MySqlTableNaming;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A table's times according to the storage engine, which also reflect changes that the binlog
 * lacks. Times are whole seconds of the server's clock, and 0 if unknown.
 *
 * @param created when the table was created, or last rebuilt
 * @param updated when a transaction that had written to the table last committed
 * @param now when these times were read
 */
record TableTimestamps(long created, long updated, long now) {
  private static final String QUERY =
      "select table_schema, table_name, unix_timestamp(create_time), unix_timestamp(update_time),"
          + " unix_timestamp() from information_schema.tables where table_schema = ? and"
          + " table_name in (%s)";

  /**
   * Reads the times of several tables in one statement. A table that does not exist is left out.
   */
  static Map<TableName, TableTimestamps> read(
      SqlConnection sql, MySqlFlavor flavor, MySqlTableNaming names, Collection<TableName> tables)
      throws SQLException {
    List<String> queries = new ArrayList<>();
    List<Object> parameters = new ArrayList<>();
    // MariaDB gets one subquery per table, because for several names it lists the database's
    // folder. MySQL gets one per database, because it is slow to plan a union.
    for (List<TableName> group :
        tables.stream()
            .collect(
                groupingBy(
                    table ->
                        flavor == MySqlFlavor.MYSQL
                            ? requireNonNull(table.schema())
                            : table.toString()))
            .values()) {
      queries.add(QUERY.formatted(String.join(", ", Collections.nCopies(group.size(), "?"))));
      parameters.add(requireNonNull(group.get(0).schema()));
      group.forEach(table -> parameters.add(table.table()));
    }
    Map<TableName, TableTimestamps> times = new HashMap<>();
    if (!queries.isEmpty()) {
      sql.list(
              String.join(" union all ", queries),
              row ->
                  Map.entry(
                      names.resolve(new TableName(row.getString(1), row.getString(2))),
                      new TableTimestamps(row.getLong(3), row.getLong(4), row.getLong(5))),
              parameters.toArray())
          .forEach(table -> times.put(table.getKey(), table.getValue()));
    }
    return times;
  }
}
