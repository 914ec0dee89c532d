package dev.freshet.warmer.internal.keys;

import static java.util.stream.Collectors.joining;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.sql.JdbcReadSession;
import dev.freshet.core.sql.OriginQuery;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.warmer.WarmingException;
import dev.freshet.warmer.internal.job.CacheMarkSummary;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/**
 * Reads a cache's keys from the database in key order, on the thread of a warming run or a Bloom
 * filter build. Each page is a separate statement, so no transaction is long. A key that exists
 * throughout the scan is returned exactly once.
 *
 * @param source the table or subquery, as written after {@code from}
 * @param columns the key's columns, in the key's order
 * @param accepted whether the scan may read from a session; if not, the scan throws
 */
public record DatabaseKeyScan(
    DataSource primary,
    Function<SqlDialect, String> source,
    List<String> columns,
    KeyShape shape,
    Duration timeout,
    Function<SqlDialect, OriginQuery> origin,
    Predicate<JdbcReadSession> accepted) {
  public static final int PAGE_KEYS = 10_000;

  /**
   * Receives each page of keys, with the cursor at which the next page begins. A page is never
   * empty, and its keys are spelled as a reader would spell them.
   */
  public interface ScanPageConsumer {
    void accept(List<List<String>> keys, List<String> cursor) throws InterruptedException;
  }

  private record KeyPage(List<List<String>> keys, List<String> cursor, boolean full) {}

  private interface PageStatement {
    String text(SqlDialect dialect);
  }

  private interface PageReader<T> {
    T read(SqlDialect dialect, ResultSet rows) throws SQLException;
  }

  /** Returns the first dependency whose table has the columns of the cache's key. */
  static Optional<TableDependency> tableOf(CacheSettings cache) {
    return cache.dependencies().stream()
        .filter(
            each ->
                each.key() instanceof TableDependency.KeyColumns
                    || each.key() instanceof TableDependency.PrimaryKey)
        .findFirst();
  }

  public static DatabaseKeyScan ofTable(DataSource primary, CacheSettings cache, KeyShape shape) {
    TableDependency table = tableOf(cache).orElseThrow();
    List<String> names =
        table.key() instanceof TableDependency.KeyColumns own ? own.names() : shape.names();
    return new DatabaseKeyScan(
        primary,
        dialect -> dialect.name(table.table()),
        names,
        shape,
        cache.tuning().loadTimeout(),
        OriginQuery::ofServer,
        anySession -> true);
  }

  /** Scans a query's results. A newline follows the query, because it may end in a comment. */
  static DatabaseKeyScan ofQuery(
      DataSource primary, CacheSettings cache, KeyShape shape, NamedParameterQuery query) {
    return new DatabaseKeyScan(
        primary,
        dialect -> "(" + query.sql() + "\n)",
        shape.names(),
        shape,
        cache.tuning().loadTimeout(),
        OriginQuery::ofServer,
        anySession -> true);
  }

  /** Returns the query planner's estimate of the number of keys. */
  long estimate() throws SQLException {
    return query(
        dialect -> PagingDialect.of(dialect).explain(select(dialect, /* resumed= */ false)),
        List.of(),
        (dialect, plan) -> PagingDialect.of(dialect).estimate(plan));
  }

  /**
   * Returns a copy of this scan that throws unless each page's session sees every committed row of
   * the captured table (rule 9).
   */
  public DatabaseKeyScan requiringEveryRow(CacheSettings cache, CacheMarkSummary marks) {
    return new DatabaseKeyScan(
        primary,
        source,
        columns,
        shape,
        timeout,
        dialect -> OriginQuery.of(dialect, cache),
        session -> session.unfitReason().isEmpty() && marks.isCaptured(session.origin()));
  }

  /** Passes the keys after the cursor to {@code pages}. An empty cursor starts at the first key. */
  public void forEachPage(List<String> after, ScanPageConsumer pages)
      throws SQLException, InterruptedException {
    for (KeyPage page = new KeyPage(List.of(), after, true); page.full(); ) {
      boolean resumed = !page.cursor().isEmpty();
      page = query(dialect -> pageQuery(dialect, resumed), page.cursor(), this::read);
      if (!page.keys().isEmpty()) {
        pages.accept(page.keys(), page.cursor());
      }
    }
  }

  /**
   * Also selects the database's own text of each column, as the cursor. A canonical key cannot be
   * the cursor, because it may sort differently than its row does.
   */
  private String pageQuery(SqlDialect dialect, boolean resumed) {
    List<String> key = quoted(dialect);
    String texts =
        IntStream.range(0, key.size())
            .mapToObj(
                i ->
                    PagingDialect.of(dialect).cursorText(key.get(i), shape.types().get(i))
                        + " as freshet_text")
            .collect(joining(", "));
    return "select freshet_page.*, %s from (%s order by %s limit %d) freshet_page order by %3$s"
        .formatted(texts, select(dialect, resumed), String.join(", ", key), PAGE_KEYS);
  }

  private String select(SqlDialect dialect, boolean resumed) {
    List<String> key = quoted(dialect);
    String present = key.stream().map(column -> column + " is not null").collect(joining(" and "));
    return "select distinct %s from %s freshet_keys where %s%s"
        .formatted(
            String.join(", ", key),
            source.apply(dialect),
            present,
            resumed ? " and " + PagingDialect.of(dialect).afterCursor(key) : "");
  }

  /**
   * Skips keys that the key encoder refuses. Readers use the same encoder, so such keys have no
   * entries.
   */
  private KeyPage read(SqlDialect dialect, ResultSet rows) throws SQLException {
    List<List<String>> keys = new ArrayList<>();
    String[] cursor = new String[columns.size()];
    int count = 0;
    for (; rows.next(); count++) {
      List<Object> values = new ArrayList<>();
      for (int i = 0; i < cursor.length; i++) {
        Optional.ofNullable(dialect.key(rows, i + 1, shape.types().get(i))).ifPresent(values::add);
        cursor[i] = rows.getString(cursor.length + i + 1);
      }
      try {
        keys.add(shape.spelled(values));
      } catch (IllegalArgumentException invalidKey) {
        // Not a valid key: for example a NaN, a zero date, or a text that is too long.
      }
    }
    return new KeyPage(keys, count == 0 ? List.of() : List.of(cursor), count == PAGE_KEYS);
  }

  private <T> T query(PageStatement sql, List<String> cursor, PageReader<T> reader)
      throws SQLException {
    try (Connection connection = primary.getConnection()) {
      SqlDialect dialect = SqlDialect.of(connection);
      T result;
      try (JdbcReadSession session = dialect.begin(connection, origin.apply(dialect));
          PreparedStatement statement = connection.prepareStatement(sql.text(dialect))) {
        if (!accepted.test(session)) {
          throw new WarmingException(
              "the database is a replica or not known to be the captured one, or row-level security"
                  + " hides rows of "
                  + source.apply(dialect),
              null);
        }
        PagingDialect.of(dialect).bind(statement, shape.types(), cursor);
        statement.setQueryTimeout((int) timeout.plusMillis(999).toSeconds());
        // A row limit in the driver's options would end the scan early.
        statement.setMaxRows(0);
        result = reader.read(dialect, statement.executeQuery());
      }
      if (!connection.getAutoCommit()) {
        connection.commit();
      }
      return result;
    }
  }

  private List<String> quoted(SqlDialect dialect) {
    return columns.stream().map(dialect::quote).toList();
  }
}
