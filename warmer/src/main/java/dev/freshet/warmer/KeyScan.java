package dev.freshet.warmer;

import static java.util.stream.Collectors.joining;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;

/**
 * Reads keys from PostgreSQL in their order, a page to a statement, so that no transaction is long.
 * A key that exists throughout is met exactly once.
 *
 * @param source a table or a subquery, as it stands after {@code from}
 * @param columns quoted, in the order of the key
 */
record KeyScan(
    DataSource primary,
    String source,
    List<String> columns,
    KeyShape shape,
    Duration timeout,
    boolean needsEveryRow) {
  static final int PAGE_KEYS = 10_000;

  private static final Pattern ESTIMATE = Pattern.compile("rows=(\\d{1,18})");

  /** Takes a page, never empty, of keys as their canonical parts, and where the next begins. */
  interface Pages {
    void accept(List<List<String>> keys, List<String> cursor) throws InterruptedException;
  }

  private record Page(List<List<String>> keys, List<String> cursor, boolean full) {}

  /** Returns the first dependency that holds the cache's key. */
  static Optional<Dependency> tableOf(CacheSettings cache) {
    return cache.dependencies().stream()
        .filter(
            each ->
                each.key() instanceof Dependency.Columns
                    || each.key() instanceof Dependency.PrimaryKey)
        .findFirst();
  }

  static KeyScan ofTable(DataSource primary, CacheSettings cache, KeyShape shape) {
    Dependency table = tableOf(cache).orElseThrow();
    List<String> names =
        table.key() instanceof Dependency.Columns own ? own.names() : shape.names();
    return new KeyScan(
        primary,
        table.table().qualified().quoted(),
        quoted(names),
        shape,
        cache.tuning().loadTimeout(),
        /* needsEveryRow= */ false);
  }

  /** The query may end in a comment. */
  static KeyScan ofQuery(DataSource primary, CacheSettings cache, KeyShape shape, Query query) {
    return new KeyScan(
        primary,
        "(" + query.sql() + "\n)",
        quoted(shape.names()),
        shape,
        cache.tuning().loadTimeout(),
        /* needsEveryRow= */ false);
  }

  /** Returns the planner's guess at the number of keys. */
  long estimate() throws SQLException {
    return query(
        "explain " + select(/* resumed= */ false),
        List.of(),
        plan -> {
          Matcher rows = ESTIMATE.matcher(plan.next() ? plan.getString(1) : "");
          return rows.find() ? Long.parseLong(rows.group(1)) : 0;
        });
  }

  /** Returns a scan of the table that throws unless each page meets every committed row. */
  KeyScan requiringEveryRow() {
    return new KeyScan(primary, source, columns, shape, timeout, true);
  }

  /** Gives the keys that follow a cursor; all, if it is empty. */
  void forEachPage(List<String> after, Pages pages) throws SQLException, InterruptedException {
    for (Page page = new Page(List.of(), after, true); page.full(); ) {
      page = query(pageQuery(!page.cursor().isEmpty()), page.cursor(), this::read);
      if (!page.keys().isEmpty()) {
        pages.accept(page.keys(), page.cursor());
      }
    }
  }

  /** A canonical key may sort elsewhere than its row, so the cursor is the database's own text. */
  private String pageQuery(boolean resumed) {
    String key = String.join(", ", columns);
    String texts =
        columns.stream().map(column -> column + "::text as freshet_text").collect(joining(", "));
    return "select *, %s from (%s order by %s limit %d) page order by %3$s"
        .formatted(texts, select(resumed), key, PAGE_KEYS);
  }

  private String select(boolean resumed) {
    String key = String.join(", ", columns);
    String present =
        columns.stream().map(column -> column + " is not null").collect(joining(" and "));
    String places = String.join(", ", Collections.nCopies(columns.size(), "?"));
    return "select distinct %s from %s freshet_keys where %s%s"
        .formatted(key, source, present, resumed ? " and (" + key + ") > (" + places + ")" : "");
  }

  /** Readers use the same encoder, so what it refuses has no entry. */
  private Page read(ResultSet rows) throws SQLException {
    List<List<String>> keys = new ArrayList<>();
    String[] cursor = new String[columns.size()];
    int count = 0;
    for (; rows.next(); count++) {
      Object[] values = new Object[columns.size()];
      for (int i = 0; i < values.length; i++) {
        values[i] = value(rows, i + 1, shape.types().get(i));
        cursor[i] = rows.getString(values.length + i + 1);
      }
      try {
        keys.add(shape.canonical(Arrays.asList(values)));
      } catch (IllegalArgumentException noKey) {
        // Such as a NaN, or a text past the limit.
      }
    }
    return new Page(keys, count == 0 ? List.of() : List.of(cursor), count == PAGE_KEYS);
  }

  private static Object value(ResultSet row, int column, KeyType type) throws SQLException {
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

  private interface Reader<T> {
    T read(ResultSet rows) throws SQLException;
  }

  private <T> T query(String sql, List<String> parameters, Reader<T> reader) throws SQLException {
    try (Connection connection = primary.getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      if (needsEveryRow) {
        requireEveryRow(connection);
      }
      for (int i = 0; i < parameters.size(); i++) {
        // Sent without a type, the text is read as whatever it is compared with.
        statement.setObject(i + 1, parameters.get(i), Types.OTHER);
      }
      statement.setQueryTimeout((int) timeout.plusMillis(999).toSeconds());
      T result = reader.read(statement.executeQuery());
      if (!connection.getAutoCommit()) {
        connection.commit();
      }
      return result;
    }
  }

  private void requireEveryRow(Connection connection) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement(
            "select pg_catalog.pg_is_in_recovery() or"
                + " pg_catalog.row_security_active(?::regclass)")) {
      statement.setString(1, source);
      ResultSet hidden = statement.executeQuery();
      if (hidden.next() && hidden.getBoolean(1)) {
        throw new WarmingException(
            "the database is a replica, or row-level security hides rows of " + source, null);
      }
    }
  }

  private static List<String> quoted(List<String> names) {
    return names.stream().map(TableName::quote).toList();
  }
}
