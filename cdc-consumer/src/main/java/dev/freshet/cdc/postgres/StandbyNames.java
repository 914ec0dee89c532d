package dev.freshet.cdc.postgres;

import java.sql.SQLException;
import java.util.regex.Pattern;

/**
 * Whether {@code synchronous_standby_names} would count Freshet's log connection as a standby. In a
 * priority list, commits would wait for Freshet while it waits for them at the gate. In a quorum,
 * it would vouch for commits that no real standby has.
 */
final class StandbyNames {
  static final String PROBLEM =
      "synchronous_standby_names would count Freshet's log connection as a standby, so commits"
          + " could hang or lose their second copy.";

  static final String SETTING = "current_setting('synchronous_standby_names')";

  private static final Pattern RISKY = Pattern.compile("(?is).*(\\*|debezium streaming).*");

  private StandbyNames() {}

  static boolean acceptFreshet(String setting) {
    return RISKY.matcher(setting).matches();
  }

  static void requireSafe(String setting) throws SQLException {
    if (acceptFreshet(setting)) {
      throw new SQLException(PROBLEM + " `freshet check` prints the fix.");
    }
  }
}
