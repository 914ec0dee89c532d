package dev.freshet.server;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.LoadRecording;
import dev.freshet.client.LoadReport;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.server.GeneratedConstants.GeneratedQuery;
import dev.freshet.server.GeneratedTables.GeneratedWrite;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Caches generated queries, makes generated writes, and after each write compares what the cache
 * serves for each query with the database. docs/testing.md describes the system properties.
 */
class DifferentialIT {
  private static final long SEED = Long.getLong("differential.seed", 1);
  private static final int PAIRS = Integer.getInteger("differential.pairs", 1_000);
  private static final String ENGINE = System.getProperty("differential.engine", "");
  private static final int CACHED_QUERIES = Integer.getInteger("differential.queries", 100);
  private static final int REPLACED_EACH_ROUND = CACHED_QUERIES / 8;
  private static final int VIEWS = 12;
  private static final Pattern PLANNED_TABLE = Pattern.compile("\"Relation Name\": \"(\\w+)\"");

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  private final Random random = new Random(SEED);
  private final List<String> views = new ArrayList<>();
  private final Map<Integer, GeneratedQuery> queries = new ConcurrentHashMap<>();
  private final Deque<CachedQuery> cached = new ArrayDeque<>();
  private final Map<String, Integer> counts = new TreeMap<>();
  private DatabaseEngine engine;
  private DataSource pool;
  private FreshCache<Integer, String> cache;
  private LoadRecording loads;

  /** A query with its last result, and the report of the load that stored it. */
  private record CachedQuery(int key, String result, LoadReport report) {}

  @ParameterizedTest
  @EnumSource
  @Timeout(value = 4, unit = HOURS)
  void aWriteThatChangesAResultInvalidatesIt(DatabaseEngine chosen) throws SQLException {
    assumeTrue(ENGINE.isEmpty() || ENGINE.equalsIgnoreCase(chosen.name()));
    engine = chosen;
    GeneratedTables tables = new GeneratedTables(engine, random);
    start(tables);

    while (count("pairs") < PAIRS) {
      while (cached.size() < CACHED_QUERIES) {
        cacheNewQuery();
      }
      GeneratedWrite write = tables.write();
      while (!changesRows(write.sql())) {
        write = tables.write();
      }
      add("writes");
      deployment.awaitCaughtUp();
      String sql = write.sql();
      String written = deployment.table(write.table()).toString();
      for (int i = 0; i < CACHED_QUERIES; i++) {
        CachedQuery before = cached.removeFirst();
        Optional<CachedQuery> after =
            resultOf(queries.get(before.key())).map(now -> compare(before, now, sql, written));
        if (i >= REPLACED_EACH_ROUND && after.isPresent()) {
          cached.addLast(after.get());
        } else {
          queries.remove(before.key());
        }
      }
    }

    System.out.printf("Differential test on %s, seed %d: %s%n", engine.product(), SEED, counts);
    assertShare("vouched", "pairs", 0.8);
    assertShare("narrowed", "pairs", 0.3);
    assertShare("survived", "exposed", 0.1);
    assertShare("changed", "pairs", 0.02);
  }

  private void start(GeneratedTables tables) throws SQLException {
    deployment.on(engine).create(tables.schema(), "results: {max-staleness: 10m, beta: 0}");
    Database database = deployment.database();
    HikariDataSource connections = deployment.closeAfterTest(new HikariDataSource());
    connections.setMaximumPoolSize(3);
    // MariaDB fails the second execution of some prepared statements, so none is kept for reuse.
    connections.setDataSource(
        (engine != DatabaseEngine.POSTGRESQL && SEED % 2 == 0
                ? database.withDriverOptions("useServerPrepStmts=true&cachePrepStmts=false")
                : database)
            .dataSource());
    pool = connections;
    if (engine == DatabaseEngine.POSTGRESQL) {
      // Without statistics, PostgreSQL expects large tables, and would compile many queries.
      connections.setConnectionInitSql("set jit = off");
    }
    for (String table : GeneratedTables.TABLES) {
      for (int id = 1; id <= GeneratedTables.MAX_ID; id++) {
        changesRows(tables.insert(table, id));
      }
    }
    while (views.size() < VIEWS) {
      String name = "view" + views.size();
      String query = new QueryGenerator(random, engine, views, false).generate(1).sql();
      if (update("create view " + name + " as " + query) >= 0) {
        views.add(name);
      }
    }
    deployment.start().awaitWatched(GeneratedTables.TABLES.toArray(String[]::new));
    DataSource observed = deployment.client().observe(pool);
    loads = deployment.closeAfterTest(deployment.client().recordLoads());
    cache =
        deployment
            .client()
            .cache("results", Integer.class, Codec.json(String.class))
            .loadWith(key -> load(observed, queries.get(key)));
  }

  private static String load(DataSource observed, GeneratedQuery query) throws SQLException {
    try {
      return run(observed, "", query);
    } catch (SQLException e) {
      System.out.println("Only the loader failed, with " + e + " in " + query);
      throw e;
    }
  }

  private void cacheNewQuery() throws SQLException {
    GeneratedQuery query = new QueryGenerator(random, engine, views, true).generate(2);
    String result = resultOf(query).orElse(null);
    if (result == null) {
      return;
    }

    add("queries");
    int key = count("queries");
    queries.put(key, query);
    assertThat(cache.get(key)).as("%s", query).contains(result);
    LoadReport report = loads.last();
    cached.addLast(new CachedQuery(key, result, report));
    if (!report.isVouched()) {
      add("queries unvouched for " + report.unvouchedReasons());
    } else if (engine == DatabaseEngine.POSTGRESQL) {
      assertThat(
              PLANNED_TABLE
                  .matcher(run(pool, "explain (format json) ", query))
                  .results()
                  .map(table -> "public." + table.group(1)))
          .as("the tables in the plan of %s", query)
          .allMatch(report.tables()::contains);
    }
  }

  /** MySQL rejects some queries only for certain rows, such as a text that is not a number. */
  private Optional<String> resultOf(GeneratedQuery query) {
    try {
      return Optional.of(run(pool, "", query));
    } catch (SQLException invalid) {
      add("rejected by the server");
      assertThat(count("rejected by the server")).isLessThan(100 + count("queries") / 4);
      return Optional.empty();
    }
  }

  private CachedQuery compare(CachedQuery before, String actual, String write, String written) {
    add("pairs");
    LoadReport report = before.report();
    if (!report.isVouched()) {
      return before;
    }
    GeneratedQuery query = queries.get(before.key());
    Read<String> served = cache.read(before.key());
    assertThat(served.value())
        .as(
            "Stale with seed %d at pair %d, from %s, after%n%s%n%s%n%s",
            SEED, count("pairs"), served.source(), write, query, report)
        .contains(actual);
    boolean reloaded = served.source() == Source.LOADER;
    boolean exposed = report.tables().contains(written);
    add("vouched");
    addIf(!actual.equals(before.result()), "changed");
    addIf(!report.tablesByRow().isEmpty(), "narrowed");
    addIf(report.tablesByRow().equals(report.tables()), "narrowed in all tables");
    addIf(exposed, "exposed");
    addIf(exposed && !reloaded, "survived");
    return new CachedQuery(before.key(), actual, reloaded ? loads.last() : report);
  }

  /** Returns the rows in sorted order, as text. */
  private static String run(DataSource source, String prefix, GeneratedQuery query)
      throws SQLException {
    try (Connection connection = source.getConnection();
        PreparedStatement statement = connection.prepareStatement(prefix + query.sql())) {
      for (int i = 0; i < query.parameters().size(); i++) {
        statement.setObject(i + 1, query.parameters().get(i));
      }
      List<String> rows = new ArrayList<>();
      try (ResultSet row = statement.executeQuery()) {
        while (row.next()) {
          List<String> values = new ArrayList<>();
          for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
            values.add(row.getString(i));
          }
          rows.add(values.toString());
        }
      }
      Collections.sort(rows);
      return rows.toString();
    }
  }

  private boolean changesRows(String sql) throws SQLException {
    return update(sql) > 0;
  }

  /** Returns the number of rows changed, or -1 if the server rejects the statement. */
  private int update(String sql) throws SQLException {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      try {
        return statement.executeUpdate(sql);
      } catch (SQLException rejected) {
        return -1;
      }
    }
  }

  private void assertShare(String part, String whole, double floor) {
    double share = (double) count(part) / count(whole);
    System.out.printf("  %s: %.1f%% of %s%n", part, 100 * share, whole);
    assertThat(share).as("%s of %s", part, whole).isGreaterThanOrEqualTo(floor);
  }

  private int count(String name) {
    return counts.getOrDefault(name, 0);
  }

  private void add(String name) {
    counts.merge(name, 1, Integer::sum);
  }

  private void addIf(boolean happened, String name) {
    counts.merge(name, happened ? 1 : 0, Integer::sum);
  }
}
