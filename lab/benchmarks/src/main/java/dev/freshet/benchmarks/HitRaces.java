package dev.freshet.benchmarks;

import dev.freshet.benchmarks.peers.Library;
import java.util.List;
import org.openjdk.jmh.runner.RunnerException;

/** Says which libraries compete for each kind of hit. The first of each list is the baseline. */
record HitRaces(int rounds) {
  private static final int SMALL_KEYS = 2_000;
  private static final int SMALL_BYTES = 200;
  private static final int LARGE_KEYS = 32;

  void near(Stage stage) throws RunnerException {
    List<Library> libraries =
        List.of(
            Library.CAFFEINE,
            Library.FRESHET_NEAR,
            Library.FRESHET_NEAR_METERED,
            Library.REDISSON_NEAR_CAFFEINE,
            Library.REDISSON_NEAR_LRU,
            Library.REDISSON_NEAR_UNBOUNDED,
            Library.JETCACHE_NEAR);
    inPairs("Near hits", libraries).run(stage, rounds);
  }

  /** In one JVM the two would share their compiled code, and that hides most of the cost. */
  void counting(Stage stage) throws RunnerException {
    inPairs(
            "Counting near hits",
            List.of(Library.CAFFEINE, Library.FRESHET_NEAR_UNCOUNTED, Library.FRESHET_NEAR))
        .run(stage, rounds);
  }

  void redis(Stage stage) throws RunnerException {
    List<Library> libraries =
        List.of(
            Library.LETTUCE,
            Library.FRESHET,
            Library.LETTUCE_TUNED,
            Library.SPRING,
            Library.JETCACHE,
            Library.REDISSON);
    for (int threads : List.of(64, 1)) {
      together("Redis hits", threads, libraries).run(stage, rounds);
    }
  }

  void cluster(Stage stage) throws RunnerException {
    together("Hits on three shards", 64, List.of(Library.LETTUCE_CLUSTER, Library.FRESHET))
        .run(stage, rounds);
  }

  void large(Stage stage) throws RunnerException {
    List<Library> libraries =
        List.of(Library.LETTUCE, Library.FRESHET_UNCOMPRESSED, Library.FRESHET);
    for (int bytes : List.of(64_000, 350_000)) {
      String title = "Redis hits of " + bytes / 1_000 + " KB of JSON";
      new Throughput(title, 4, LARGE_KEYS, bytes, /* inPairs= */ false, libraries)
          .run(stage, rounds);
      int id = Hits.ids(LARGE_KEYS, bytes).min().orElseThrow();
      System.out.printf(
          "  Bytes in Redis: %s without LZ4, %s with it%n",
          stage.redis().call("STRLEN", stage.keyPrefix("uncompressed") + id),
          stage.redis().call("STRLEN", stage.keyPrefix("item") + id));
    }
  }

  private static Throughput inPairs(String title, List<Library> libraries) {
    int cores = Runtime.getRuntime().availableProcessors();
    return new Throughput(title, cores, SMALL_KEYS, SMALL_BYTES, /* inPairs= */ true, libraries);
  }

  private static Throughput together(String title, int threads, List<Library> libraries) {
    return new Throughput(title, threads, SMALL_KEYS, SMALL_BYTES, /* inPairs= */ false, libraries);
  }
}
