package dev.freshet.core.sql;

import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.TableName;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * What differs between PostgreSQL and MySQL: quoting names, starting a read session, and binding
 * and reading the parts of keys.
 */
public enum SqlDialect {
  POSTGRESQL {
    @Override
    public String quote(String identifier) {
      return TableName.quote(identifier);
    }

    @Override
    public String name(TableName table) {
      return table.qualified().quoted();
    }

    @Override
    public JdbcReadSession begin(Connection connection, OriginQuery origin) throws SQLException {
      return PostgresReadSessions.begin(connection, origin);
    }

    @Override
    public void bind(PreparedStatement statement, int index, KeyType type, String text)
        throws SQLException {
      if (type != KeyType.INTEGER) {
        // Sent without a type, the text takes the type of whatever it is compared with.
        statement.setObject(index, text, Types.OTHER);
        return;
      }
      // With a type of its own, a number too large for its column finds no row instead of failing.
      long number = Long.parseLong(text);
      statement.setObject(index, number, number == (int) number ? Types.INTEGER : Types.BIGINT);
    }

    @Override
    public @Nullable Object key(ResultSet row, int column, KeyType type) throws SQLException {
      return switch (type) {
        case BOOLEAN -> row.getBoolean(column);
        case BYTES -> row.getBytes(column);
        case DATE -> row.getObject(column, LocalDate.class);
        case TIMESTAMP -> row.getObject(column, LocalDateTime.class);
        case INSTANT -> row.getObject(column, OffsetDateTime.class);
        case ANY -> row.getObject(column);
        default -> row.getString(column);
      };
    }
  },

  /** MySQL and MariaDB, through either one's driver. */
  MYSQL {
    @Override
    public String quote(String identifier) {
      return '`' + identifier.replace("`", "``") + '`';
    }

    @Override
    public String name(TableName table) {
      return (table.schema() == null ? "" : quote(table.schema()) + ".") + quote(table.table());
    }

    @Override
    public JdbcReadSession begin(Connection connection, OriginQuery origin) throws SQLException {
      return MySqlReadSessions.begin(connection, origin);
    }

    @Override
    public void bind(PreparedStatement statement, int index, KeyType type, String text)
        throws SQLException {
      switch (type) {
        // As text, a large number would be compared as a float.
        case INTEGER, NUMERIC -> statement.setBigDecimal(index, new BigDecimal(text));
        case BOOLEAN -> statement.setBoolean(index, Boolean.parseBoolean(text));
        case BYTES -> statement.setBytes(index, HexFormat.of().parseHex(text.substring(2)));
        case TIMESTAMP, INSTANT ->
            statement.setString(index, text.replace('T', ' ').replace("Z", ""));
        default -> statement.setString(index, text);
      }
    }

    @Override
    public @Nullable Object key(ResultSet row, int column, KeyType type) throws SQLException {
      return switch (type) {
        case INTEGER, NUMERIC -> row.getBigDecimal(column);
        case BYTES -> row.getBytes(column);
        case TIMESTAMP -> MySqlReadSessions.time(row, column);
        case INSTANT ->
            MySqlReadSessions.time(row, column) instanceof LocalDateTime time
                ? time.toInstant(ZoneOffset.UTC)
                : null;
        case ANY -> row.getObject(column);
        default -> row.getString(column);
      };
    }
  };

  static final String REPLICA = "a replica, whose rows may be old";

  /** Returns a connection's dialect from the driver's metadata, without a query to the server. */
  public static SqlDialect of(Connection connection) throws SQLException {
    String product = connection.getMetaData().getDatabaseProductName();
    return switch (product) {
      case "PostgreSQL" -> POSTGRESQL;
      case "MySQL", "MariaDB" -> MYSQL;
      default -> throw new SQLFeatureNotSupportedException("Freshet cannot read from " + product);
    };
  }

  /** Returns an identifier as SQL. */
  public abstract String quote(String identifier);

  /** Returns a table's name as SQL. */
  public abstract String name(TableName table);

  /**
   * Prepares a borrowed connection for reading. Until the session is closed, the connection's own
   * settings do not affect the values that are read. The connection must not be in a transaction.
   */
  public abstract JdbcReadSession begin(Connection connection, OriginQuery origin)
      throws SQLException;

  /** Sets a parameter to a part of a key, as {@link KeyType#spelled} gives it. */
  public abstract void bind(PreparedStatement statement, int index, KeyType type, String text)
      throws SQLException;

  /** Reads a column, within a session, as a value for {@link KeyType#canonical}. */
  public abstract @Nullable Object key(ResultSet row, int column, KeyType type) throws SQLException;
}
