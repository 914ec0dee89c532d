package dev.freshet.benchmarks;

import com.google.common.base.Preconditions;
import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.LoadRecording;
import dev.freshet.client.LoadReport;
import dev.freshet.client.Loader;
import dev.freshet.client.Source;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.sql.DataSource;

/**
 * Measures what observing adds to a query by primary key, outside a load and within one. The plain
 * and the observed side take turns of a few milliseconds, because the machine's speed varies by far
 * more than the difference between them.
 */
record ObservationCostBenchmark(
    BenchmarkEnvironment environment, WatchedDeployment watched, int rounds) {
  private static final int QUERY_TURNS = 1_000;
  private static final int QUERY_TURNS_BESIDE_LOAD = 100;
  private static final int LOAD_TURNS = 25;
  private static final int CALLS_PER_TURN = 20;
  private static final int WARM_UP_ROUNDS = 6;
  private static final String PLAIN = "Unobserved";
  private static final String OBSERVED = "Observed";
  private static final String MICROS = "µs";

  /** The hit benchmarks cache lower ids. */
  private static final int FIRST_ID = 20_000;

  private static final int IDS = 100_000;

  private interface CallById {
    void run(int id) throws SQLException;
  }

  /**
   * A load that waits within JDBC. No query on another thread makes it a suspect, so each such
   * query has its stack searched.
   */
  private record HeldLoad(DataSource observed, CountDownLatch loading)
      implements Loader<Integer, String> {
    private static final String LOCK = "select pg_advisory_xact_lock(1)";

    /** Returns once the load has begun. It ends when {@code blocker} ends its transaction. */
    static CompletableFuture<?> start(Freshet client, DataSource source, Connection blocker)
        throws SQLException, InterruptedException {
      blocker.setAutoCommit(false);
      lock(blocker);
      HeldLoad loader = new HeldLoad(client.observe(source), new CountDownLatch(1));
      CompletableFuture<?> load =
          client.cache("held", Integer.class, Codec.string()).loadWith(loader).getAsync(0);
      loader.loading().await();
      return load;
    }

    @Override
    public String load(Integer id) throws SQLException {
      try (Connection connection = observed.getConnection()) {
        loading.countDown();
        lock(connection);
        return "";
      }
    }

    private static void lock(Connection connection) throws SQLException {
      try (Statement statement = connection.createStatement()) {
        statement.execute(LOCK);
      }
    }
  }

  /** Takes a connection from the pool, and reads one row's name. */
  static String selectName(DataSource source, int id) throws SQLException {
    try (Connection connection = source.getConnection();
        PreparedStatement query =
            connection.prepareStatement("select name from item where id = ?")) {
      query.setInt(1, id);
      try (ResultSet row = query.executeQuery()) {
        Preconditions.checkState(row.next(), "The table lacks a row");
        return row.getString(1);
      }
    }
  }

  /** Runs on an executor's thread, whose queries the client examines while any load is running. */
  void queries() throws Exception {
    ExecutorService executor = Executors.newSingleThreadExecutor();

    try (HikariDataSource pool = BenchmarkEnvironment.newPool(watched.database());
        Freshet client = watched.connect()) {
      DataSource observed = client.observe(pool);
      CallById plainQuery = id -> selectName(pool, rowOf(id));
      CallById observedQuery = id -> selectName(observed, rowOf(id));
      print(
          "A query by primary key, outside any load",
          executor
              .submit(() -> measure(plainQuery, observedQuery, QUERY_TURNS, WARM_UP_ROUNDS))
              .get());

      try (Connection blocker = watched.database().dataSource().getConnection()) {
        CompletableFuture<?> load =
            HeldLoad.start(client, watched.database().dataSource(), blocker);
        print(
            "The same query, while another thread is loading",
            executor
                .submit(() -> measure(plainQuery, observedQuery, QUERY_TURNS_BESIDE_LOAD, 3))
                .get());
        blocker.rollback();
        load.join();
      }
    } finally {
      executor.shutdown();
    }
  }

  /** Times whole reads, so each figure includes the miss and the lease. */
  void loads() throws SQLException {
    try (HikariDataSource plainPool = environment.newPool();
        HikariDataSource watchedPool = BenchmarkEnvironment.newPool(watched.database());
        Freshet declaring = Freshet.connect(environment.settings());
        Freshet watching = watched.connect();
        LoadRecording loads = watching.recordLoads()) {
      print(
          "A read that misses, and loads one row by primary key",
          measure(
              missOf(declaring, plainPool),
              missOf(watching, watching.observe(watchedPool)),
              LOAD_TURNS,
              WARM_UP_ROUNDS));
      Preconditions.checkState(
          loads.reports().stream().allMatch(LoadReport::isVouched), "A load was unvouched");
    }
  }

  private static CallById missOf(Freshet client, DataSource source) {
    FreshCache<Integer, String> cache =
        client
            .cache("item", Integer.class, Codec.string())
            .loadWith(id -> selectName(source, rowOf(id)));
    return id -> Preconditions.checkState(cache.read(id).source() == Source.LOADER, "A read hit");
  }

  private static int rowOf(int id) {
    return FIRST_ID + id % IDS;
  }

  /** Returns the mean time of a call on each side, for each round. No side gets an id twice. */
  private ScoreTable measure(CallById plain, CallById observed, int turns, int warmUpRounds)
      throws SQLException {
    ScoreTable scores = new ScoreTable();
    int id = FIRST_ID;
    for (int round = -warmUpRounds; round < rounds; round++) {
      double plainMicros = 0;
      double observedMicros = 0;
      for (int turn = 0; turn < turns; turn++, id += CALLS_PER_TURN) {
        // The side that goes second finds the rows in the processor's cache.
        if (turn % 2 == 0) {
          plainMicros += microsPerCall(plain, id);
        }
        observedMicros += microsPerCall(observed, id);
        if (turn % 2 == 1) {
          plainMicros += microsPerCall(plain, id);
        }
      }
      if (round >= 0) {
        scores.add(PLAIN, MICROS, plainMicros / turns);
        scores.add(OBSERVED, MICROS, observedMicros / turns);
      }
    }
    return scores;
  }

  private static double microsPerCall(CallById call, int firstId) throws SQLException {
    long start = System.nanoTime();
    for (int i = 0; i < CALLS_PER_TURN; i++) {
      call.run(firstId + i);
    }
    return (System.nanoTime() - start) / 1e3 / CALLS_PER_TURN;
  }

  private static void print(String title, ScoreTable scores) {
    System.out.printf("%n%s%n", title);
    scores.print("%.1f");
    System.out.printf(
        "  Observed against unobserved: %s%n",
        scores.of(OBSERVED, MICROS).dividedBy(scores.of(PLAIN, MICROS)).summary("%.3f"));
  }
}
