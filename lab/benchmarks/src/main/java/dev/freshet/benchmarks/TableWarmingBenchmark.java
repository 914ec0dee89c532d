package dev.freshet.benchmarks;

import com.google.common.base.Stopwatch;
import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Source;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.sandbox.TrafficGenerator;
import dev.freshet.warmer.Warmer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/**
 * Warms a million rows while they are being updated, and compares the rate with a {@link
 * BaselineTableScan}.
 */
final class TableWarmingBenchmark {
  private static final int ROWS = 1_000_000;
  private static final int UPDATES_PER_SECOND = 200;
  private static final int PER_CHECK = 5_000;

  static final String TABLE =
      """
      create table big (id int primary key, name text, version int);
      insert into big select n, 'Row ' || n || ' ' || md5(n::text), 0 from generate_series(1, %d) n;
      analyze big\
      """
          .formatted(ROWS);

  static final BenchmarkEnvironment.Extras EXTRAS =
      new BenchmarkEnvironment.Extras(
          TABLE,
          "big: {table: big, max-staleness: 1h, hot-above: off, warm: {at-start: no, after-flush:"
              + " no, rate: off}}");

  record Row(int id, String name, int version) {}

  private final BenchmarkEnvironment environment;
  private final DataSource pool;
  private final FreshCache<Integer, Row> cache;
  private final Warmer warmer;

  /**
   * How many rows the warmer has loaded. Half of the updates go to the rows just after these, to
   * race with the current batch.
   */
  private final AtomicLong rowsWarmed = new AtomicLong();

  private TableWarmingBenchmark(
      BenchmarkEnvironment environment, DataSource pool, Freshet freshet, Warmer warmer) {
    this.environment = environment;
    this.pool = pool;
    this.cache = freshet.cache("big", Integer.class, Codec.json(Row.class)).loadFrom(pool);
    this.warmer = warmer.add(cache, pool);
  }

  static void run(BenchmarkEnvironment environment, int rounds)
      throws SQLException, InterruptedException {
    System.out.printf("%nWarming %,d rows under %d updates/s%n", ROWS, UPDATES_PER_SECOND);
    try (HikariDataSource pool = environment.newPool();
        Freshet freshet = Freshet.connect(environment.settings());
        Warmer warmer = new Warmer()) {
      TableWarmingBenchmark table = new TableWarmingBenchmark(environment, pool, freshet, warmer);
      table.measureHeap();
      table.compareRates(rounds);
    }
  }

  /** Prints the heap in use during one warming run, which also warms up the JVM. */
  private void measureHeap() throws SQLException, InterruptedException {
    Queue<Integer> milestones = new ArrayDeque<>(List.of(ROWS / 10, ROWS / 2, ROWS));
    BaselineTableScan.run(pool, environment.redis().uri());
    environment.redis().call("FLUSHALL");
    warmer.warm(
        cache,
        progress -> {
          if (progress.loaded() >= milestones.element()) {
            System.out.printf(
                "  Heap at %,9d rows  %.1f MB%n", milestones.remove(), HeapMeter.liveMegabytes());
          }
        });
  }

  private void compareRates(int rounds) throws SQLException, InterruptedException {
    List<Double> bare = new ArrayList<>();
    List<Double> ratios = new ArrayList<>();
    long stuck = 0;
    for (int round = 0; round < rounds; round++) {
      try (TrafficGenerator updates =
          new TrafficGenerator(UPDATES_PER_SECOND, List.of(new Random(round)), this::update)) {
        environment.redis().call("FLUSHALL");
        Stopwatch time = Stopwatch.createStarted();
        BaselineTableScan.run(pool, environment.redis().uri());
        double bareMillis = time.elapsed().toMillis();

        environment.redis().call("FLUSHALL");
        time.reset().start();
        warmer.warm(cache, progress -> rowsWarmed.set(progress.loaded()));
        bare.add(1e3 * ROWS / bareMillis);
        ratios.add(bareMillis / time.elapsed().toMillis());
      }
      stuck += stuckEntries();
    }
    System.out.printf(
        """
          Bare scan with pipelined SETs, rows/s  %s
          Freshet, as a ratio                    %s
          Entries that differed afterwards       %d
        """,
        new RoundResults(bare).summary("%,.0f"), new RoundResults(ratios).summary("%.2f"), stuck);
  }

  private void update(Random random) {
    long id =
        random.nextBoolean() ? random.nextInt(ROWS) : rowsWarmed.get() + random.nextInt(2_000);
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute("update big set version = version + 1 where id = " + id);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private long stuckEntries() {
    Instant lastUpdate = Instant.now();
    while (!cache.read(1).asOf().isAfter(lastUpdate) || cache.read(1).source() == Source.LOADER) {
      LockSupport.parkNanos(DeploymentSettings.BEAT_INTERVAL.toNanos());
    }
    long stuck = 0;
    for (int from = 1; from <= ROWS; from += PER_CHECK) {
      List<Integer> ids = IntStream.range(from, from + PER_CHECK).boxed().toList();
      Iterator<String> versions =
          environment
              .database()
              .column(
                  "select version from big where id >= %d order by id limit %d"
                      .formatted(from, PER_CHECK))
              .iterator();
      for (Row row : cache.getAll(ids).values()) {
        stuck += row.version() == Integer.parseInt(versions.next()) ? 0 : 1;
      }
    }
    return stuck;
  }
}
