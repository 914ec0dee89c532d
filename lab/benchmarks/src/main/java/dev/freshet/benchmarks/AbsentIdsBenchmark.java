package dev.freshet.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.FreshetMetrics;
import dev.freshet.core.filter.BloomPosition;
import dev.freshet.sandbox.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Reads a million ids that do not exist, through a cache with a Bloom filter on a table of a
 * million rows.
 */
final class AbsentIdsBenchmark {
  static final BenchmarkEnvironment.Extras EXTRAS =
      new BenchmarkEnvironment.Extras(
          TableWarmingBenchmark.TABLE,
          "big: {table: big, bloom: 1%, absent-ttl: 1h, hot-above: off}");

  private static final int READS = 1_000_000;
  private static final int PER_READ = 1_000;

  private AbsentIdsBenchmark() {}

  static void run(BenchmarkEnvironment environment) {
    System.out.printf("%n%,d reads of ids that do not exist, with a filter for 1%%%n", READS);
    RedisServer redis = environment.redis();
    redis.process().awaitUntil(() -> blocks(redis).size() == BloomPosition.BLOCKS);
    long filterBytes =
        blocks(redis).stream().mapToLong(key -> Long.parseLong(redis.call("STRLEN", key))).sum();
    MeterRegistry meters = new SimpleMeterRegistry();
    try (HikariDataSource pool = environment.newPool();
        Freshet freshet = Freshet.connect(environment.settings())) {
      new FreshetMetrics(freshet).bindTo(meters);
      FreshCache<Integer, String> cache =
          freshet.cache("big", Integer.class, Codec.string()).loadFrom(pool);
      long before = Long.parseLong(redis.call("DBSIZE"));
      for (int from = -READS; from < 0; from += PER_READ) {
        cache.getAll(IntStream.range(from, from + PER_READ).boxed().toList());
      }
      double loaded = meters.get("freshet.reads").tag("source", "loader").functionCounter().count();
      System.out.printf(
          """
            Reached the database  %,.0f (%.2f%%)
            New keys in Redis     %,d
            The filter's bytes    %,d
          """,
          loaded, 100 * loaded / READS, Long.parseLong(redis.call("DBSIZE")) - before, filterBytes);
    }
  }

  private static List<String> blocks(RedisServer redis) {
    return redis.call("KEYS", "*::filter:*[0-9]").lines().toList();
  }
}
