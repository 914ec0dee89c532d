package dev.freshet.benchmarks;

import dev.freshet.benchmarks.peers.Library;
import dev.freshet.benchmarks.peers.Reader;
import dev.freshet.benchmarks.peers.Scene;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Weighs entries against plain keys with the same values and a TTL, by Redis's own count. */
final class Overhead {
  private static final int KEYS = 20_000;
  private static final String WEIGH =
      """
      local sum = 0
      for id = 1, ARGV[2] do
        sum = sum + redis.call('MEMORY', 'USAGE', ARGV[1] .. id)
      end
      return sum
      """;

  private Overhead() {}

  /** The values have every length below that of compression, to even out the allocator's steps. */
  static void run(Stage stage) {
    Scene scene =
        new Scene(stage.redis().uri(), stage.settings(), id -> "x".repeat(1 + id % 1_000));
    for (Library library : List.of(Library.LETTUCE, Library.FRESHET)) {
      try (Reader reader = library.open(scene)) {
        IntStream.rangeClosed(1, KEYS).forEach(reader::get);
      }
    }
    double plain = meanBytes(stage, "item:");
    double entry = meanBytes(stage, stage.keyPrefix("item"));
    System.out.printf(
        Locale.ROOT,
        "%nBytes in Redis: %.1f for a plain key, and %.1f more for an entry%n",
        plain,
        entry - plain);
  }

  private static double meanBytes(Stage stage, String keyPrefix) {
    return Double.parseDouble(stage.redis().call("EVAL", WEIGH, "0", keyPrefix, "" + KEYS)) / KEYS;
  }
}
