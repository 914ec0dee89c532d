package dev.freshet.benchmarks;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.freshet.benchmarks.peers.Library;
import java.util.List;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Compares hits per second. In each round every library takes a turn.
 *
 * @param warmUpSeconds with many threads on few cores, the JIT compilers need longer
 * @param libraries the first is the baseline
 */
record Throughput(
    String title,
    int threads,
    int keys,
    int valueBytes,
    int warmUpSeconds,
    List<Library> libraries) {
  private static final int MEASURED_SECONDS = 4;

  void run(Stage stage, int rounds) throws RunnerException {
    System.out.printf("%n%s, %d %s%n", title, threads, threads == 1 ? "thread" : "threads");
    ListMultimap<Library, Double> rates = ArrayListMultimap.create();
    for (int round = 0; round < rounds; round++) {
      for (Library library : libraries) {
        rates.put(library, measure(stage, library));
      }
    }
    Figures baseline = new Figures(rates.get(libraries.get(0)));
    for (Library library : libraries) {
      Figures figures = new Figures(rates.get(library));
      System.out.printf(
          "  %-34s %-24s %s reads/s%n",
          library.label(), figures.over(baseline).show("%.2f"), figures.show("%,.0f"));
    }
  }

  private double measure(Stage stage, Library library) throws RunnerException {
    return new Runner(
            new OptionsBuilder()
                .include(Hits.class.getName())
                .param("library", library.name())
                .param("redisUri", stage.redis().uri())
                .param("settings", stage.settings().toString())
                .param("keys", "" + keys)
                .param("valueBytes", "" + valueBytes)
                .threads(threads)
                .forks(1)
                .jvmArgs("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch")
                .warmupIterations(warmUpSeconds)
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(MEASURED_SECONDS)
                .measurementTime(TimeValue.seconds(1))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build())
        .runSingle()
        .getPrimaryResult()
        .getScore();
  }
}
