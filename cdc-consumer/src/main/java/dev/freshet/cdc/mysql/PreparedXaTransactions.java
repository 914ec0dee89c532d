package dev.freshet.cdc.mysql;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.mysql.catalog.MySqlFlavor;
import dev.freshet.cdc.mysql.catalog.MySqlPrivileges;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Finds prepared XA transactions, which are in the binlog but not yet visible to queries (rule 2).
 * {@link BinlogVisibilityBarrier} asks for them on its writer thread.
 */
final class PreparedXaTransactions {
  private static final String PREPARING =
      "select concat(id, ' ', info) from information_schema.processlist where info rlike"
          + " '(?i)xa[[:space:]]+prepare'";

  private final SqlConnection sql;
  private final MySqlFlavor flavor;
  private final boolean allowed;

  /**
   * Whether a prepared transaction may exist. The server is asked only while this is true: at the
   * start, after the binlog has shown the start of an XA transaction, and for as long as any
   * remains prepared.
   */
  private final AtomicBoolean mayExist = new AtomicBoolean(true);

  PreparedXaTransactions(SqlConnection sql, MySqlFlavor flavor) throws SQLException {
    this.sql = sql;
    this.flavor = flavor;
    this.allowed =
        MySqlPrivileges.mayRun(sql, "xa recover")
            && MySqlPrivileges.mayRun(sql, "select count(*) from information_schema.innodb_trx");
  }

  /**
   * Whether XA is in use and Freshet's user lacks the privileges to list prepared transactions. A
   * server on which XA is not used needs no such privileges.
   */
  boolean lacksPrivileges() throws SQLException {
    return !allowed && isUsed();
  }

  /** Records that the binlog has shown the start of an XA transaction. Any thread may call this. */
  void noteStart() {
    mayExist.set(true);
  }

  /** Returns the ids of the transactions that are prepared now. */
  List<String> currentIds() throws SQLException, InterruptedException {
    if (!mayExist.getAndSet(false)) {
      return List.of();
    } else if (lacksPrivileges()) {
      throw new SQLException(
          "XA transactions are in use, so Freshet's user needs " + flavor.xaPrivileges());
    } else if (!allowed) {
      return List.of();
    }
    // XA RECOVER lists a transaction only once its XA PREPARE has ended, which is just after the
    // transaction was logged. So wait for the XA PREPARE statements that are running.
    Set<String> preparing = new HashSet<>(preparing());
    while (!preparing.isEmpty()) {
      MILLISECONDS.sleep(1);
      preparing.retainAll(preparing());
    }
    List<String> ids =
        sql.list(
            "xa recover",
            row ->
                row.getString(1)
                    + " "
                    + row.getString(2)
                    + " "
                    + HexFormat.of().formatHex(row.getBytes(4)));
    if (!ids.isEmpty()) {
      mayExist.set(true);
    }
    return ids;
  }

  private boolean isUsed() throws SQLException {
    return sql.first("show global status like 'Com_xa_prepare'", row -> row.getLong(2) > 0)
        .orElse(true);
  }

  private List<String> preparing() throws SQLException {
    return sql.list(PREPARING, row -> row.getString(1));
  }
}
