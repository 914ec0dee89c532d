package dev.freshet.cdc.mysql;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.freshet.cdc.database.Sql;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/** Finds XA transactions that are in the binlog, and that no query sees yet. */
final class PreparedTransactions {
  private static final String PREPARING =
      "select concat(id, ' ', info) from information_schema.processlist where info rlike"
          + " '(?i)xa[[:space:]]+prepare'";

  private final Sql sql;
  private final Flavor flavor;
  private final boolean allowed;

  /** A transaction may have been prepared before the server last started, and so not be counted. */
  private boolean mayBeLeftOver;

  PreparedTransactions(Sql sql, Flavor flavor) throws SQLException {
    this.sql = sql;
    this.flavor = flavor;
    this.allowed =
        ServerCheck.mayRun(sql, "xa recover")
            && ServerCheck.mayRun(sql, "select count(*) from information_schema.innodb_trx");
    this.mayBeLeftOver = allowed;
  }

  /** Only a server on which XA is used needs the rights for it. */
  boolean lacksRights() throws SQLException {
    return !allowed && isUsed();
  }

  /** Returns their ids. */
  List<String> now() throws SQLException, InterruptedException {
    if (!mayBeLeftOver && !isUsed()) {
      return List.of();
    }
    if (!allowed) {
      throw new SQLException(
          "XA transactions are in use, so Freshet's user needs " + flavor.xaRights());
    }
    // One is listed only when its XA PREPARE ends, which is just after it was logged.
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
    mayBeLeftOver = !ids.isEmpty();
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
