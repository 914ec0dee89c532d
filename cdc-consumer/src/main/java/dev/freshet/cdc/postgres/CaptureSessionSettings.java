package dev.freshet.cdc.postgres;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import dev.freshet.cdc.database.SqlConnection;
import java.sql.SQLException;
import java.util.Map;

/**
 * The session settings that the cdc-consumer sets on its connections. Without them, the defaults of
 * the server, the database or the role would decide how the log spells a value, and whether a
 * statement may run.
 */
final class CaptureSessionSettings {
  private static final Map<String, String> EVERY_CONNECTION =
      ImmutableMap.<String, String>builder()
          .put("statement_timeout", "0")
          .put("idle_session_timeout", "0")
          .put("idle_in_transaction_session_timeout", "0")
          .put("default_transaction_isolation", "read committed")
          .put("default_transaction_read_only", "off")
          .put("default_transaction_deferrable", "off")
          .put("exit_on_error", "off")
          .put("standard_conforming_strings", "on")
          .put("quote_all_identifiers", "off")
          .put("array_nulls", "on")
          // Below 1, floats are rounded, also within arrays, ranges and composite values.
          .put("extra_float_digits", "3")
          .put("bytea_output", "hex")
          .put("IntervalStyle", "postgres")
          .buildOrThrow();

  private static final Map<String, String> PLAIN_CONNECTION =
      ImmutableMap.of(
          // A beat must reach the log at once, and must not wait for a standby.
          "synchronous_commit", "local",
          // A check must not queue behind a migration's lock for long.
          "lock_timeout", "200ms",
          // The catalog queries run at every beat, and cost more to plan than to run.
          "plan_cache_mode", "force_generic_plan",
          "jit", "off");

  /**
   * Settings for the log connection. DateStyle and TimeZone are not needed: the driver sets them,
   * and every time with a zone carries its offset.
   */
  private static final Map<String, String> LOG_CONNECTION =
      ImmutableMap.of("lock_timeout", "0", "lc_monetary", "C", "search_path", "public");

  private static final int FIRST_WITH_TRANSACTION_TIMEOUT = 17;

  private CaptureSessionSettings() {}

  /** Applies the settings to an ordinary connection. */
  static void apply(SqlConnection sql) throws SQLException {
    sql.execute(
        with(PLAIN_CONNECTION, sql.majorVersion()).entrySet().stream()
            .map(setting -> "set " + setting.getKey() + " = '" + setting.getValue() + "'")
            .collect(joining("; ")));
  }

  /** Returns the startup options of Debezium's connections. */
  static String logOptions(int majorVersion) {
    return with(LOG_CONNECTION, majorVersion).entrySet().stream()
        .map(setting -> "-c " + setting.getKey() + "=" + setting.getValue().replace(" ", "\\ "))
        .collect(joining(" "));
  }

  private static Map<String, String> with(Map<String, String> own, int majorVersion) {
    ImmutableMap.Builder<String, String> all =
        ImmutableMap.<String, String>builder().putAll(EVERY_CONNECTION).putAll(own);
    if (majorVersion >= FIRST_WITH_TRANSACTION_TIMEOUT) {
      all.put("transaction_timeout", "0");
    }
    return all.buildOrThrow();
  }
}
