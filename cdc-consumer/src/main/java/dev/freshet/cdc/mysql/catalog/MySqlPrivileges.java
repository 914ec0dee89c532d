package dev.freshet.cdc.mysql.catalog;

import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.sql.SqlDialect;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/** Finds out what Freshet's user may do, by trying it and recognizing the server's refusal. */
public final class MySqlPrivileges {
  static final int TABLE_DENIED = 1142;

  /**
   * The error codes for denied access to a database, a table, a column, the server, a routine, and
   * XA RECOVER.
   */
  private static final Set<Integer> DENIALS = Set.of(1044, TABLE_DENIED, 1143, 1227, 1370, 1401);

  private MySqlPrivileges() {}

  static boolean isPermissionDenied(SQLException refusal) {
    return DENIALS.contains(refusal.getErrorCode());
  }

  public static boolean mayRun(SqlConnection sql, String statement) throws SQLException {
    return unlessDenied(
            () -> {
              sql.execute(statement);
              return true;
            })
        .isPresent();
  }

  /** Runs {@code work} and returns its result; empty if the user lacks a privilege for it. */
  public static <T> Optional<T> unlessDenied(SqlConnection.SqlWork<T> work) throws SQLException {
    try {
      return Optional.of(work.run());
    } catch (SQLException e) {
      if (isPermissionDenied(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /**
   * Has the server parse a statement and check the user's privileges, without running the
   * statement.
   */
  public static void prepare(SqlConnection sql, String statement) throws SQLException {
    sql.update("set @freshet = ?", statement);
    sql.execute("prepare freshet from @freshet");
  }

  /** Returns the user as GRANT names it. */
  public static String account(SqlConnection sql) throws SQLException {
    String account = sql.text("select current_user()");
    int at = account.lastIndexOf('@');
    return SqlDialect.MYSQL.quote(account.substring(0, at))
        + "@"
        + SqlDialect.MYSQL.quote(account.substring(at + 1));
  }
}
