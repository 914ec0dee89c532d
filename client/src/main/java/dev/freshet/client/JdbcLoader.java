package dev.freshet.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.Dialect;
import dev.freshet.core.sql.PostgresSessions;
import dev.freshet.core.sql.Session;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Loads a {@code table} or {@code query} cache. */
final class JdbcLoader {
  private final CacheSettings settings;
  private final DataSource primary;
  private final MySqlStatements mySqlStatements = new MySqlStatements();

  JdbcLoader(CacheSettings settings, DataSource primary) {
    this.settings = settings;
    this.primary = primary;
  }

  /** Returns the JSON for each key, in order; null where a table has no such row. */
  List<byte @Nullable []> load(List<? extends Key<?>> keys) throws SQLException, IOException {
    try (Connection connection = primary.getConnection()) {
      // This ends any transaction that the connection came with, and so its snapshot.
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(true);
      try {
        Map<Key<?>, ByteArrayOutputStream> found = new HashMap<>();
        // Keys differ in their types only while some shard has yet to tell them.
        for (List<? extends Key<?>> alike :
            keys.stream().collect(groupingBy(key -> List.of(key.shape(), key.types()))).values()) {
          try {
            found.putAll(readInSession(connection, alike));
          } catch (SQLException e) {
            if (!PostgresSessions.isOutdatedStatement(e)) {
              throw e;
            }
            found.putAll(readInSession(connection, alike));
          }
        }
        return keys.stream().<byte @Nullable []>map(key -> finish(found.remove(key))).toList();
      } finally {
        if (!autoCommit && !connection.isClosed()) {
          connection.setAutoCommit(false);
        }
      }
    }
  }

  private Map<Key<?>, ByteArrayOutputStream> readInSession(
      Connection connection, List<? extends Key<?>> keys) throws SQLException, IOException {
    Dialect dialect = Dialect.of(connection);
    try (Session session = dialect.begin(connection)) {
      // A replica that lags would refill an old row under a valid lease. Pools can move at any
      // time.
      if (session.flaw().isPresent()) {
        throw new SettingsException(
            "Cache '%s': the DataSource leads to %s. Give loadFrom the primary, and its committed rows."
                .formatted(settings.name(), session.flaw().get()));
      }
      Duration timeout = settings.tuning().loadTimeout();
      RowSource source =
          switch (dialect) {
            case POSTGRESQL -> new PostgresRows(connection, timeout);
            case MYSQL ->
                new MySqlRows(connection, session.carriesUnicode(), mySqlStatements, timeout);
          };
      Map<Key<?>, ByteArrayOutputStream> found = new HashMap<>();
      read(
          source,
          keys,
          (index, row) ->
              append(
                  found.computeIfAbsent(keys.get(index), key -> new ByteArrayOutputStream()), row));
      return found;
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

  private void read(RowSource source, List<? extends Key<?>> keys, RowSource.Rows rows)
      throws SQLException, IOException {
    if (settings.origin() instanceof Origin.Rows origin) {
      source.fromQuery(
          origin.query(),
          origin.query().parameters().stream().map(settings.arguments()::indexOf).toList(),
          keys,
          rows);
    } else {
      TableName table = ((Origin.Row) settings.origin()).table();
      source.fromTable(table, matches(source, table, keys.get(0)), keys, rows);
    }
  }

  private List<RowSource.Match> matches(RowSource source, TableName table, Key<?> key)
      throws SQLException {
    List<String> names = key.shape().names();
    boolean columnsKnown = !settings.isByPrimaryKey() || !key.shape().types().contains(KeyType.ANY);
    List<String> columns = columnsKnown ? names : source.primaryKey(table);
    List<Integer> parts =
        IntStream.range(0, columns.size())
            .mapToObj(i -> columnsKnown ? i : KeyParts.indexOf(columns.get(i), i, names))
            .toList();
    if (columns.size() != names.size() || parts.contains(-1)) {
      throw new SettingsException(
          "Cache '%s': the key does not fit the primary key of %s, which is %s"
              .formatted(settings.name(), table, columns));
    }
    return IntStream.range(0, columns.size())
        .mapToObj(
            i ->
                new RowSource.Match(
                    columns.get(i), parts.get(i), isFolded(columns.get(i), key.type(parts.get(i)))))
        .toList();
  }

  /** Until a mark tells the types, a folded part that is given as text is taken for text. */
  private boolean isFolded(String column, KeyType type) {
    return settings.folded().contains(column)
        && (type == KeyType.FOLDED_TEXT || type == KeyType.TEXT);
  }
}
