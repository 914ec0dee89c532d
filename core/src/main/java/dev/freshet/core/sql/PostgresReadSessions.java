package dev.freshet.core.sql;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Optional;

/**
 * Reads from PostgreSQL under fixed settings, so that a value does not depend on who loaded it.
 *
 * <p>A session is one transaction, and the settings are local to it. The settings therefore end
 * with the transaction, and reach the right server process behind a transaction pooler. The driver
 * sends BEGIN together with the first statement, and {@link #thenCommit} sends COMMIT with the
 * last, so the transaction costs no round trip.
 */
public final class PostgresReadSessions {
  /**
   * Fixes the settings for the rest of a transaction, and tells whether the server is a replica.
   * The values are PostgreSQL's defaults, with UTC and the locale that the database was created
   * with. One setting is left alone: an lc_monetary with other than two decimals, since it decides
   * what amount a stored {@code money} is.
   */
  public static final String FIX_SETTINGS =
      """
      select pg_catalog.pg_is_in_recovery(), (
        select pg_catalog.count(pg_catalog.set_config(name, value, true))
        from pg_catalog.pg_database, lateral (values
          ('TimeZone', 'UTC'),
          ('timezone_abbreviations', 'Default'),
          ('DateStyle', 'ISO, MDY'),
          ('IntervalStyle', 'postgres'),
          ('extra_float_digits', '1'),
          ('bytea_output', 'hex'),
          ('xmlbinary', 'base64'),
          ('xmloption', 'content'),
          ('lc_monetary', case pg_catalog.scale(0::money::numeric) when 2 then datctype::text end),
          ('lc_numeric', datctype::text),
          ('lc_time', datctype::text),
          ('array_nulls', 'on'),
          ('standard_conforming_strings', 'on'),
          ('transform_null_equals', 'off'),
          ('quote_all_identifiers', 'off'),
          ('gin_fuzzy_search_limit', '0')) setting (name, value)
        where datname = pg_catalog.current_database() and pg_catalog.current_setting(name) <> value)
      """;

  private PostgresReadSessions() {}

  /** Whether {@link #FIX_SETTINGS} always gives a setting the same value. */
  public static boolean fixes(String setting) {
    return !setting.equalsIgnoreCase("lc_monetary")
        && FIX_SETTINGS
            .toLowerCase(Locale.ROOT)
            .contains("('" + setting.toLowerCase(Locale.ROOT) + "',");
  }

  /**
   * Appends COMMIT to a session's last query. The line break is needed because the query may end in
   * a comment.
   */
  public static String thenCommit(String query) {
    return query + "\n; commit";
  }

  /**
   * True if a statement failed because its server-side prepared statement is gone, or returns
   * different columns after DDL. The driver then prepares the statement again, so a second session
   * succeeds.
   */
  public static boolean isOutdatedStatement(SQLException failure) {
    return "0A000".equals(failure.getSQLState()) || "26000".equals(failure.getSQLState());
  }

  static JdbcReadSession begin(Connection connection, OriginQuery origin) throws SQLException {
    boolean autoCommit = connection.getAutoCommit();
    connection.setAutoCommit(false);
    JdbcReadSession.Restoration end =
        () -> {
          if (!connection.isClosed()) {
            // This sends nothing if the last query has committed.
            connection.rollback();
            connection.setAutoCommit(autoCommit);
          }
        };
    try (PreparedStatement statement =
        connection.prepareStatement(FIX_SETTINGS + ", " + origin.columns())) {
      origin.prepare(statement);
      ResultSet state = statement.executeQuery();
      state.next();
      return new JdbcReadSession(
          state.getBoolean(1) ? Optional.of(SqlDialect.REPLICA) : Optional.empty(),
          origin.read(state),
          true,
          end);
    } catch (SQLException | RuntimeException e) {
      end.runAfter(e);
      throw e;
    }
  }
}
