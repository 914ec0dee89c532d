package dev.freshet.benchmarks;

import com.google.common.util.concurrent.RateLimiter;
import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import javax.sql.DataSource;

/**
 * Shows that the number of stamps in Redis levels off, while ever new keys are loaded into a cache
 * with a short TTL, and some of their rows are updated.
 */
final class StampSoakBenchmark {
  private static final int LOADS_PER_SECOND = 250;
  private static final int LOADS_PER_WRITE = 5;
  private static final int SECONDS = 36;
  private static final int SECONDS_PER_SAMPLE = 3;

  /** The other parts of the suite read lower rows. */
  private static final int FIRST_ID = 150_000;

  private StampSoakBenchmark() {}

  static void run(BenchmarkEnvironment environment, WatchedDeployment watched) throws SQLException {
    System.out.printf(
        "%nStamps in Redis, with %d new keys and %d updates a second, and a TTL of 2 s%n",
        LOADS_PER_SECOND, LOADS_PER_SECOND / LOADS_PER_WRITE);
    try (HikariDataSource pool = BenchmarkEnvironment.newPool(watched.database());
        Freshet client = watched.connect()) {
      DataSource observed = client.observe(pool);
      FreshCache<Integer, String> cache =
          client
              .cache("brief", Integer.class, Codec.string())
              .loadWith(id -> ObservationCostBenchmark.selectName(observed, id));
      RateLimiter pace = RateLimiter.create(LOADS_PER_SECOND);
      long start = System.nanoTime();
      for (int loads = 1; loads <= LOADS_PER_SECOND * SECONDS; loads++) {
        pace.acquire();
        cache.get(FIRST_ID + loads);
        if (loads % LOADS_PER_WRITE == 0) {
          update(pool, FIRST_ID + loads);
        }
        if (loads % (LOADS_PER_SECOND * SECONDS_PER_SAMPLE) == 0) {
          System.out.printf(
              "  After %2.0f s and %,5d keys: %,5d stamps, and %s Redis keys in all%n",
              (System.nanoTime() - start) / 1e9,
              loads,
              environment
                  .redis()
                  .call("KEYS", WatchedDeployment.STAMP_PREFIX + "*")
                  .lines()
                  .count(),
              environment.redis().call("DBSIZE"));
        }
      }
    }
  }

  private static void update(DataSource pool, int id) throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement update =
            connection.prepareStatement("update item set version = version + 1 where id = ?")) {
      update.setInt(1, id);
      update.executeUpdate();
    }
  }
}
