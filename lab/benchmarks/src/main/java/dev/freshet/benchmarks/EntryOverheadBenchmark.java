package dev.freshet.benchmarks;

import dev.freshet.benchmarks.peers.PeerLibrary;
import dev.freshet.benchmarks.peers.PeerReader;
import dev.freshet.benchmarks.peers.PeerSetup;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Compares the {@code MEMORY USAGE} of Freshet's entries with that of plain keys that have the same
 * values and a TTL.
 */
final class EntryOverheadBenchmark {
  private static final int KEYS = 20_000;
  private static final String MEMORY_USAGE_SCRIPT =
      """
      local sum = 0
      for id = 1, ARGV[2] do
        sum = sum + redis.call('MEMORY', 'USAGE', ARGV[1] .. id)
      end
      return sum
      """;

  private EntryOverheadBenchmark() {}

  /**
   * The values have every length up to the compression threshold, to average out the allocator's
   * size classes.
   */
  static void run(BenchmarkEnvironment environment) {
    PeerSetup setup =
        new PeerSetup(
            environment.redis().uri(), environment.settings(), id -> "x".repeat(1 + id % 1_000));
    for (PeerLibrary library : List.of(PeerLibrary.LETTUCE, PeerLibrary.FRESHET)) {
      try (PeerReader reader = library.open(setup)) {
        IntStream.rangeClosed(1, KEYS).forEach(reader::get);
      }
    }
    double plain = meanBytes(environment, "item:");
    double entry = meanBytes(environment, environment.keyPrefix("item"));
    System.out.printf(
        Locale.ROOT,
        "%nBytes in Redis: %.1f for a plain key, and %.1f more for an entry%n",
        plain,
        entry - plain);
  }

  private static double meanBytes(BenchmarkEnvironment environment, String keyPrefix) {
    return Double.parseDouble(
            environment.redis().call("EVAL", MEMORY_USAGE_SCRIPT, "0", keyPrefix, "" + KEYS))
        / KEYS;
  }
}
