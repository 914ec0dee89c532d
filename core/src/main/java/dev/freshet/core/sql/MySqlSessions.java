package dev.freshet.core.sql;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * MySQL shows and compares a TIMESTAMP in the session's time zone, in which one hour of the year
 * may be ambiguous. So Freshet reads in UTC.
 */
public final class MySqlSessions {
  /** Each server reads the one comment that is meant for it. */
  private static final String STATE =
      """
      select @@global.read_only + @@global.innodb_read_only > 0,
        /*!80000 @@transaction_isolation */ /*M! @@tx_isolation */ = 'READ-UNCOMMITTED',
        @@time_zone, if(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) in ('UTC', '+00:00')
      """;

  private MySqlSessions() {}

  /**
   * Returns a DATETIME or TIMESTAMP as a {@link LocalDateTime}, or as text if it is no real time.
   */
  public static @Nullable Object time(ResultSet row, int column) throws SQLException {
    try {
      LocalDateTime time = row.getObject(column, LocalDateTime.class);
      return time != null ? time : row.getString(column);
    } catch (SQLException | DateTimeException zeroDate) {
      return row.getString(column);
    }
  }

  static Session begin(Connection connection) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(STATE)) {
      ResultSet state = statement.executeQuery();
      state.next();
      Optional<String> flaw = Optional.empty();
      if (state.getBoolean(1)) {
        flaw = Optional.of(Dialect.REPLICA);
      } else if (state.getBoolean(2)) {
        flaw = Optional.of("connections at READ UNCOMMITTED");
      }
      if (state.getBoolean(4)) {
        return new Session(flaw, () -> {});
      }
      String usual = state.getString(3);
      setZone(connection, "+00:00");
      return new Session(flaw, () -> setZone(connection, usual));
    }
  }

  private static void setZone(Connection connection, String zone) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement("set time_zone = ?")) {
      statement.setString(1, zone);
      statement.execute();
    }
  }
}
