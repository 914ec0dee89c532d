package dev.freshet.cdc.mysql;

import com.google.common.base.Splitter;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.mysql.binlog.BinlogPosition;
import dev.freshet.cdc.mysql.catalog.MySqlFlavor;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Where the server's binlog ends, and which databases the binlog includes.
 *
 * @param only {@code binlog_do_db}
 * @param ignored {@code binlog_ignore_db}
 */
record BinlogStatus(BinlogPosition end, List<String> only, List<String> ignored) {
  private static final Splitter NAMES = Splitter.on(',').omitEmptyStrings();

  /** Reads the status; empty if the server has no binlog. */
  static Optional<BinlogStatus> read(SqlConnection sql) throws SQLException {
    DatabaseMetaData server = sql.connection().getMetaData();
    boolean renamed =
        MySqlFlavor.ofVersion(server.getDatabaseProductVersion()) == MySqlFlavor.MYSQL
            && (server.getDatabaseMajorVersion() > 8 || server.getDatabaseMinorVersion() >= 2);
    return sql.first(
        renamed ? "show binary log status" : "show master status",
        row ->
            new BinlogStatus(
                new BinlogPosition(row.getString("File"), row.getLong("Position")),
                NAMES.splitToList(row.getString("Binlog_Do_DB")),
                NAMES.splitToList(row.getString("Binlog_Ignore_DB"))));
  }

  /** Returns the end of the binlog, which lies after every commit that has returned. */
  static BinlogPosition end(SqlConnection sql) throws SQLException {
    return read(sql).orElseThrow(() -> new SQLException("the server has no binlog")).end();
  }

  boolean filtersAnyOf(Set<String> databases) {
    return only.isEmpty()
        ? !Collections.disjoint(ignored, databases)
        : !only.containsAll(databases);
  }
}
