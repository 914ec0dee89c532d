package dev.freshet.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  /** Returns the JSON for each key, in order; null where a table has no such row. */
  List<byte @Nullable []> load(List<? extends Key<?>> keys) throws SQLException, IOException {
    try (Connection connection = primary.getConnection()) {
      // Each statement then has a snapshot of its own, and the driver can heal a plan after DDL.
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(true);
      try {
        requirePrimary(connection);
        Map<Key<?>, ByteArrayOutputStream> found = new HashMap<>();
        // Keys differ in their types only while some shard has yet to tell them.
        for (List<? extends Key<?>> alike :
            keys.stream().collect(groupingBy(key -> List.of(key.shape(), key.types()))).values()) {
          queryFor(connection, alike.get(0))
              .run(
                  connection,
                  alike,
                  settings.tuning().loadTimeout(),
                  (index, row) ->
                      append(
                          found.computeIfAbsent(
                              alike.get(index), key -> new ByteArrayOutputStream()),
                          row));
        }
        return keys.stream().<byte @Nullable []>map(key -> finish(found.remove(key))).toList();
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

  /** Adds a row to a key's JSON: to an open array for a query, and as the whole for a table. */
  private void append(ByteArrayOutputStream json, byte[] row) {
    if (settings.origin() instanceof Origin.Rows) {
      json.write(json.size() == 0 ? '[' : ',');
    } else if (json.size() > 0) {
      throw new SettingsException(
          "Cache '%s': several rows of its table have one key. Use a `query` cache."
              .formatted(settings.name()));
    }
    Loading.requireWithinLimit(settings.name(), (long) json.size() + row.length);
    json.writeBytes(row);
  }

  private byte @Nullable [] finish(@Nullable ByteArrayOutputStream json) {
    if (!(settings.origin() instanceof Origin.Rows)) {
      return json == null ? null : json.toByteArray();
    }
    if (json == null) {
      return "[]".getBytes(UTF_8);
    }
    json.write(']');
    return json.toByteArray();
  }

  private KeyedQuery queryFor(Connection connection, Key<?> key) throws SQLException {
    if (settings.origin() instanceof Origin.Rows rows) {
      Query query = rows.query();
      return new KeyedQuery(
          query::sql, query.parameters().stream().map(settings.arguments()::indexOf).toList());
    }
    TableName table = ((Origin.Row) settings.origin()).table().qualified();
    List<String> names = key.shape().names();
    boolean columnsKnown = !settings.isByPrimaryKey() || !key.shape().types().contains(KeyType.ANY);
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
    return new KeyedQuery(
        parameter ->
            IntStream.range(0, columns.size())
                .mapToObj(i -> comparison(key, columns.get(i), parts.get(i), parameter.apply(i)))
                .collect(
                    joining(" and ", "select * from " + table.quoted() + " where ", " limit 2")),
        parts);
  }

  /** Until a mark tells the types, a folded part that is given as text is taken for text. */
  private String comparison(Key<?> key, String column, int part, String parameter) {
    KeyType type = key.type(part);
    boolean folded =
        settings.folded().contains(column) && (type == KeyType.FOLDED_TEXT || type == KeyType.TEXT);
    return (folded ? "lower(%s::text) = lower(%s)" : "%s = %s")
        .formatted(TableName.quote(column), parameter);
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
