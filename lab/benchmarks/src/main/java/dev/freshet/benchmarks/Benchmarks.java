package dev.freshet.benchmarks;

import dev.freshet.benchmarks.peers.Library;
import dev.freshet.sandbox.Sandbox;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.runner.RunnerException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the suites that were asked for, each on servers of its own. */
@Command(
    name = "freshet benchmark",
    description = "Compares Freshet with its peers. Figures are medians, with their range.")
public final class Benchmarks implements Callable<Integer> {
  private static final int SMALL_KEYS = 2_000;
  private static final int SMALL_BYTES = 200;
  private static final int LARGE_KEYS = 32;

  enum Suite {
    NEAR,
    COUNTING,
    REDIS,
    STAMPEDE,
    LARGE,
    SPIKE,
    MEMORY,
    WARM,
    BLOOM,
    WIPE,
    LATENCY
  }

  @Parameters(
      paramLabel = "SUITE",
      description =
          "Any of near, counting, redis, stampede, large, spike, memory, warm, bloom, wipe and"
              + " latency (default: all).")
  Set<Suite> suites = EnumSet.allOf(Suite.class);

  @Option(
      names = "--rounds",
      description = "Measured rounds for each contender (default: ${DEFAULT-VALUE}).")
  int rounds = 3;

  @Option(
      names = "--rate",
      description = "For latency: changes a second (default: ${DEFAULT-VALUE}).")
  int rate = 1_000;

  @Option(
      names = "--seconds",
      description = "For latency: the length of a round (default: ${DEFAULT-VALUE}).")
  int seconds = 10;

  @Option(
      names = "--trace",
      paramLabel = "FILE",
      description =
          "For spike and wipe: uncompressed big-endian 32-bit keys to replay (default: generated"
              + " ones).")
  @Nullable Path trace;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  /** Runs the benchmarks and prints their figures. */
  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Benchmarks())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (rate < 1 || seconds < 1 || rounds < 1 || (long) rate * seconds > 1_000_000) {
      System.err.println(
          "freshet benchmark: each option must be at least 1, and a round at most a million"
              + " changes");
      return 2;
    }
    System.out.printf(
        "%d cores, Java %s%n", Runtime.getRuntime().availableProcessors(), Runtime.version());
    Latency latency = new Latency(rate, seconds);
    List<Integer> keys = trace == null ? Traces.generated() : Traces.read(trace);
    for (Suite suite : EnumSet.copyOf(suites)) {
      try (Sandbox sandbox = new Sandbox()) {
        Stage.Extras extras =
            switch (suite) {
              case WARM -> WholeTable.EXTRAS;
              case BLOOM -> AbsentIds.EXTRAS;
              case WIPE -> Wipe.EXTRAS;
              default -> Stage.Extras.NONE;
            };
        Stage stage = new Stage(sandbox, latency.changes(), suite == Suite.SPIKE, extras);
        switch (suite) {
          case NEAR -> nearHits(stage);
          case COUNTING -> counting(stage);
          case SPIKE -> Spike.run(stage, keys, rounds);
          case MEMORY -> ManyKeys.run(stage);
          case WARM -> WholeTable.run(stage, rounds);
          case BLOOM -> AbsentIds.run(stage);
          case WIPE -> Wipe.run(stage, keys, rounds);
          case REDIS -> redisHits(stage);
          case STAMPEDE -> new Stampede().run(stage, rounds);
          case LARGE -> largeValues(stage);
          case LATENCY -> latency.run(stage, rounds);
        }
      }
    }
    return 0;
  }

  private void nearHits(Stage stage) throws RunnerException {
    List<Library> libraries =
        List.of(
            Library.CAFFEINE,
            Library.FRESHET_NEAR,
            Library.FRESHET_NEAR_METERED,
            Library.REDISSON_NEAR_CAFFEINE,
            Library.REDISSON_NEAR_LRU,
            Library.REDISSON_NEAR_UNBOUNDED,
            Library.JETCACHE_NEAR);
    int cores = Runtime.getRuntime().availableProcessors();
    new Throughput("Near hits", cores, SMALL_KEYS, SMALL_BYTES, /* inPairs= */ true, libraries)
        .run(stage, rounds);
  }

  /** In one JVM the two would share their compiled code, and that hides most of the cost. */
  private void counting(Stage stage) throws RunnerException {
    List<Library> libraries =
        List.of(Library.CAFFEINE, Library.FRESHET_NEAR_UNCOUNTED, Library.FRESHET_NEAR);
    int cores = Runtime.getRuntime().availableProcessors();
    new Throughput(
            "Counting near hits", cores, SMALL_KEYS, SMALL_BYTES, /* inPairs= */ true, libraries)
        .run(stage, rounds);
  }

  private void redisHits(Stage stage) throws RunnerException {
    List<Library> libraries =
        List.of(
            Library.LETTUCE,
            Library.FRESHET,
            Library.LETTUCE_TUNED,
            Library.SPRING,
            Library.JETCACHE,
            Library.REDISSON);
    for (int threads : List.of(64, 1)) {
      new Throughput(
              "Redis hits", threads, SMALL_KEYS, SMALL_BYTES, /* inPairs= */ false, libraries)
          .run(stage, rounds);
    }
  }

  private void largeValues(Stage stage) throws RunnerException {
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
}
