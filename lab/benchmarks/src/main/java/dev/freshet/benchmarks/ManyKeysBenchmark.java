package dev.freshet.benchmarks;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import java.util.Map;
import java.util.stream.IntStream;

/** Reads ten million distinct keys through one client, and measures the heap along the way. */
final class ManyKeysBenchmark {
  private static final int KEYS = 10_000_000;
  private static final int PER_READ = 1_000;

  private ManyKeysBenchmark() {}

  static void run(BenchmarkEnvironment environment) {
    System.out.printf("%nThe client's heap after a collection%n");
    try (Freshet freshet = Freshet.connect(environment.settings())) {
      FreshCache<Integer, String> cache =
          freshet.cache("brief", Integer.class, Codec.string()).loadAllWith(ids -> Map.of());
      for (int read = PER_READ; read <= KEYS; read += PER_READ) {
        cache.getAll(IntStream.range(read - PER_READ, read).boxed().toList());
        if (read == KEYS / 100 || read % (KEYS / 5) == 0) {
          System.out.printf("  %,10d distinct keys  %.1f MB%n", read, HeapMeter.liveMegabytes());
        }
      }
    }
  }
}
