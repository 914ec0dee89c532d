package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.SqlConnection;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Checks whether {@code synchronous_standby_names} would count Freshet's log connection as a
 * standby. In a priority list, commits would wait for Freshet, while Freshet waits for those
 * commits at the gate. In a quorum, Freshet would acknowledge commits that no real standby has.
 */
final class SynchronousStandbyNames {
  static final String PROBLEM =
      "synchronous_standby_names would count Freshet's log connection as a standby, so commits"
          + " could hang or lose their second copy.";

  static final String SETTING = "current_setting('synchronous_standby_names')";

  private static final Pattern RISKY = Pattern.compile("(?is).*(\\*|debezium streaming).*");

  private SynchronousStandbyNames() {}

  static boolean matchesFreshet(String setting) {
    return RISKY.matcher(setting).matches();
  }

  /**
   * Returns advice, and not a statement to run. Only an administrator knows every standby, and a
   * wrong list would hang all commits or give them fewer copies.
   */
  static String fix(SqlConnection sql) throws SQLException {
    List<String> connected =
        sql.list(
            """
            select distinct application_name from pg_stat_replication
            where pid not in (select active_pid from pg_replication_slots
                              where slot_type = 'logical' and active)
            order by 1\
            """,
            row -> row.getString(1));
    return "It is '%s'. Name each real standby in place of * by its application_name (connected now: %s), and keep the other names, the number and ANY or FIRST. Use ALTER SYSTEM SET synchronous_standby_names, and then pg_reload_conf()."
        .formatted(sql.text("select " + SETTING), connected);
  }

  static void requireSafe(String setting) throws SQLException {
    if (matchesFreshet(setting)) {
      throw new SQLException(PROBLEM + " `freshet check` prints the fix.");
    }
  }
}
