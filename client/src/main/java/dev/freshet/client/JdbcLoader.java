package dev.freshet.client;

import static java.util.stream.Collectors.joining;

import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Loads a {@code table} or {@code query} cache from PostgreSQL. */
final class JdbcLoader {
  private static final String PRIMARY_KEY =
      """
      select a.attname
      from pg_catalog.pg_index i
      cross join unnest(i.indkey) with ordinality k (attnum, position)
      join pg_catalog.pg_attribute a on a.attrelid = i.indrelid and a.attnum = k.attnum
      where i.indrelid = ?::regclass and i.indisprimary and k.position <= i.indnkeyatts
      order by k.position\
      """;

  private final CacheSettings settings;
  private final DataSource primary;

  JdbcLoader(CacheSettings settings, DataSource primary) {
    this.settings = settings;
    this.primary = primary;
  }

  byte @Nullable [] load(Key<?> key) throws SQLException, IOException {
    try (Connection connection = primary.getConnection()) {
      // Each statement then has a snapshot of its own, and the driver can heal a plan after DDL.
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(true);
      try {
        requirePrimary(connection);
        return settings.origin() instanceof Origin.Rows rows
            ? query(connection, rows.query(), key)
            : row(connection, ((Origin.Row) settings.origin()).table().in("public"), key);
      } finally {
        if (!connection.isClosed()) {
          connection.setAutoCommit(autoCommit);
        }
      }
    }
  }

  /**
   * A replica that lags would refill an old row under a valid lease. Pools can move at any time.
   */
  private void requirePrimary(Connection connection) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement("select pg_catalog.pg_is_in_recovery()")) {
      ResultSet isReplica = statement.executeQuery();
      if (isReplica.next() && isReplica.getBoolean(1)) {
        throw new SettingsException(
            "Cache '%s': the DataSource leads to a replica, whose rows may be old. Give loadFrom the primary."
                .formatted(settings.name()));
      }
    }
  }

  private byte[] query(Connection connection, Query query, Key<?> key)
      throws SQLException, IOException {
    List<Integer> parts = query.parameters().stream().map(settings.key()::indexOf).toList();
    try (PreparedStatement statement = connection.prepareStatement(query.sql())) {
      return RowJson.array(execute(statement, key, parts));
    }
  }

  private byte @Nullable [] row(Connection connection, TableName table, Key<?> key)
      throws SQLException, IOException {
    List<String> names = key.shape().names();
    boolean columnsKnown = !settings.key().isEmpty() || !key.shape().types().contains(KeyType.ANY);
    List<String> columns = columnsKnown ? names : primaryKey(connection, table);
    List<Integer> parts =
        IntStream.range(0, columns.size())
            .mapToObj(i -> columnsKnown ? i : KeyParts.indexOf(columns.get(i), i, names))
            .toList();
    if (columns.size() != names.size() || parts.contains(-1)) {
      throw new SettingsException(
          "Cache '%s': the key does not fit the primary key of %s, which is %s"
              .formatted(settings.name(), table, columns));
    }
    String condition =
        columns.stream().map(column -> TableName.quote(column) + " = ?").collect(joining(" and "));
    String sql = "select * from " + table.quoted() + " where " + condition + " limit 2";
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      ResultSet rows = execute(statement, key, parts);
      byte[] json = rows.next() ? RowJson.object(rows) : null;
      if (rows.next()) {
        throw new SettingsException(
            "Cache '%s': several rows of %s have one key. Use a `query` cache."
                .formatted(settings.name(), table));
      }
      return json;
    }
  }

  private ResultSet execute(PreparedStatement statement, Key<?> key, List<Integer> parts)
      throws SQLException {
    for (int i = 0; i < parts.size(); i++) {
      bind(statement, i + 1, key.type(parts.get(i)), key.part(parts.get(i)));
    }
    // An interrupt does not stop a query.
    statement.setQueryTimeout((int) settings.tuning().loadTimeout().plusMillis(999).toSeconds());
    return statement.executeQuery();
  }

  private static void bind(PreparedStatement statement, int index, KeyType type, String text)
      throws SQLException {
    if (type != KeyType.INTEGER) {
      // Sent without a type, the text is read as whatever it is compared with.
      statement.setObject(index, text, Types.OTHER);
      return;
    }
    // With a type of its own, a number too large for its column finds no row instead of failing.
    long number = Long.parseLong(text);
    statement.setObject(index, number, number == (int) number ? Types.INTEGER : Types.BIGINT);
  }

  private static List<String> primaryKey(Connection connection, TableName table)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(PRIMARY_KEY)) {
      statement.setString(1, table.quoted());
      ResultSet rows = statement.executeQuery();
      List<String> columns = new ArrayList<>();
      while (rows.next()) {
        columns.add(rows.getString(1));
      }
      return columns;
    }
  }
}
