package dev.freshet.core.sql;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The variables of one MySQL or MariaDB session that would change a loaded value. For each variable
 * that differs from what Freshet needs, this class keeps both values, so that it can {@link #apply}
 * Freshet's and later {@link #restore} the session's. A session with the defaults, in UTC, has no
 * differences.
 */
final class MySqlSessionVariables {
  private static final List<FixedVariable> FIXED =
      List.of(
          new FixedVariable("sql_select_limit", new BigDecimal("18446744073709551615")),
          new FixedVariable("sql_auto_is_null", BigDecimal.ZERO),
          new FixedVariable("div_precision_increment", BigDecimal.valueOf(4)),
          new FixedVariable("default_week_format", BigDecimal.ZERO),
          new FixedVariable("max_sort_length", BigDecimal.valueOf(1024)));

  /**
   * The select list that {@link #of} reads. MySQL and MariaDB each execute only the versioned
   * comments that are meant for them.
   */
  static final String COLUMNS =
      """
      @@time_zone time_zone,
      if(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) in ('UTC', '+00:00') is_utc,
      @@lc_time_names lc_time_names, @@sql_mode sql_mode, @@global.sql_mode server_mode,
      @@character_set_results character_set_results, @@character_set_client character_set_client,
      @@collation_connection collation_connection, hex(_binary'é') = 'C3A9' sends_utf8,
      /*!80000 @@block_encryption_mode */ /*M! null */ block_encryption_mode,
      /*!80000 @@global.block_encryption_mode */ /*M! null */ server_encryption_mode,
      /*!80000 null */ /*M! @@default_regex_flags */ default_regex_flags,
      """
          + FIXED.stream().map(each -> "@@" + each.name + " " + each.name).collect(joining(", "));

  /**
   * SQL modes that are turned off, because they change stored text or the key that is looked up.
   */
  private static final Set<String> UNWANTED_MODES =
      Set.of("PAD_CHAR_TO_FULL_LENGTH", "EMPTY_STRING_IS_NULL");

  /**
   * SQL modes that are left as the session has them. Drivers set some of them, and only
   * NO_BACKSLASH_ESCAPES can change a query's result. That mode stays because the driver escapes
   * keys according to it, and might not notice a change.
   */
  private static final Set<String> SESSION_MODES =
      Set.of(
          "STRICT_TRANS_TABLES",
          "STRICT_ALL_TABLES",
          "IGNORE_SPACE",
          "ONLY_FULL_GROUP_BY",
          "NO_ENGINE_SUBSTITUTION",
          "NO_AUTO_CREATE_USER",
          "NO_AUTO_VALUE_ON_ZERO",
          "NO_BACKSLASH_ESCAPES");

  private record FixedVariable(String name, BigDecimal value) {}

  private record VariableDifference(String name, @Nullable Object found, Object wanted) {}

  private final Connection connection;
  private final List<VariableDifference> differences = new ArrayList<>();
  private final boolean sendsUtf8;

  private MySqlSessionVariables(Connection connection, boolean sendsUtf8) {
    this.connection = connection;
    this.sendsUtf8 = sendsUtf8;
  }

  /** Reads the current row of a query that has selected {@link #COLUMNS}. */
  static MySqlSessionVariables of(Connection connection, ResultSet state) throws SQLException {
    MySqlSessionVariables variables =
        new MySqlSessionVariables(connection, state.getBoolean("sends_utf8"));
    for (FixedVariable fixed : FIXED) {
      variables.want(fixed.name, state.getBigDecimal(fixed.name), fixed.value);
    }
    // A TIMESTAMP is shown and compared in this zone, where one hour a year may be ambiguous.
    if (!state.getBoolean("is_utc")) {
      variables.wantText(state, "time_zone", "+00:00");
    }
    variables.wantText(state, "lc_time_names", "en_US");
    if (state.getString("default_regex_flags") != null) {
      variables.wantText(state, "default_regex_flags", "");
    }
    if (state.getString("server_encryption_mode") != null) {
      variables.wantText(state, "block_encryption_mode", state.getString("server_encryption_mode"));
    }
    variables.wantModes(state);
    variables.wantUnicode(state);
    return variables;
  }

  /** Whether the driver encodes statements in UTF-8, so that any text reaches the server whole. */
  boolean sendsUtf8() {
    return sendsUtf8;
  }

  void apply() throws SQLException {
    set(VariableDifference::wanted);
  }

  void restore() throws SQLException {
    set(VariableDifference::found);
  }

  /**
   * Uses the server's global SQL modes, because a cache's query is written for them. For example,
   * they decide what {@code ||} means.
   */
  private void wantModes(ResultSet state) throws SQLException {
    Set<String> found = modes(state.getString("sql_mode"));
    Set<String> wanted = modes(state.getString("server_mode"));
    wanted.removeAll(UNWANTED_MODES);
    wanted.removeAll(SESSION_MODES);
    found.stream().filter(SESSION_MODES::contains).forEach(wanted::add);
    want("sql_mode", String.join(",", found), String.join(",", wanted));
  }

  private void wantUnicode(ResultSet state) throws SQLException {
    // Connector/J asks for each column in its own character set. MariaDB's driver knows only UTF-8.
    if (state.getString("character_set_results") != null
        || !connection.getMetaData().getDriverName().startsWith("MySQL")) {
      wantText(state, "character_set_results", "utf8mb4");
    }
    if (sendsUtf8) {
      wantText(state, "character_set_client", "utf8mb4");
    }
    // The drivers' defaults differ, and all of them ignore case.
    if (!state.getString("collation_connection").matches("utf8mb4_.*_ci")) {
      wantText(state, "collation_connection", "utf8mb4_general_ci");
    }
  }

  private void wantText(ResultSet state, String name, String wanted) throws SQLException {
    want(name, state.getString(name), wanted);
  }

  private void want(String name, @Nullable Object found, Object wanted) {
    if (!wanted.equals(found)) {
      differences.add(new VariableDifference(name, found, wanted));
    }
  }

  /**
   * Values can be inlined safely: each is Freshet's own constant, or the server's name for a mode,
   * zone or character set.
   */
  private void set(Function<VariableDifference, @Nullable Object> value) throws SQLException {
    if (differences.isEmpty()) {
      return;
    }
    String sql =
        differences.stream()
            .map(each -> each.name + " = " + literal(value.apply(each)))
            .collect(joining(", ", "set ", ""));
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.execute();
    }
  }

  private static String literal(@Nullable Object value) {
    if (value instanceof String text) {
      // Under EMPTY_STRING_IS_NULL, '' is not the empty string.
      return text.isEmpty() ? "space(0)" : "'" + text.replace("'", "''") + "'";
    }
    return String.valueOf(value);
  }

  private static Set<String> modes(@Nullable String list) {
    return Arrays.stream((list == null ? "" : list).split(",", -1))
        .filter(mode -> !mode.isEmpty())
        .collect(toCollection(TreeSet::new));
  }
}
