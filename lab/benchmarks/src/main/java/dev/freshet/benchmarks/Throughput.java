package dev.freshet.benchmarks;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterators;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import dev.freshet.benchmarks.peers.Library;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Compares hits per second. In each round every library takes its turns.
 *
 * @param sharesJvm whether the libraries alternate in one JVM, so that a slow spell of the machine
 *     touches all alike. Near hits must not: they would spoil each other's compiled code.
 * @param libraries the first is the baseline
 */
record Throughput(
    String title,
    int threads,
    int keys,
    int valueBytes,
    boolean sharesJvm,
    List<Library> libraries) {
  private static final TimeValue TURN = TimeValue.milliseconds(500);
  private static final int WARM_UP_TURNS = 20;
  private static final int MEASURED_TURNS = 12;

  void run(Stage stage, int rounds) throws RunnerException {
    System.out.printf("%n%s, %d %s%n", title, threads, threads == 1 ? "thread" : "threads");
    ListMultimap<Library, Double> rates = ArrayListMultimap.create();
    for (int round = 0; round < rounds; round++) {
      for (List<Library> together : Lists.partition(libraries, sharesJvm ? libraries.size() : 1)) {
        measure(stage, together).forEach(rates::put);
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

  /** Returns each library's mean rate over its turns in one JVM. */
  private Map<Library, Double> measure(Stage stage, List<Library> together) throws RunnerException {
    Options options =
        new OptionsBuilder()
            .include(Hits.class.getName())
            .param("libraries", together.stream().map(Library::name).collect(joining(" ")))
            .param("redisUri", stage.redis().uri())
            .param("settings", stage.settings().toString())
            .param("keys", "" + keys)
            .param("valueBytes", "" + valueBytes)
            .threads(threads)
            .forks(1)
            .jvmArgs("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch")
            .warmupIterations(WARM_UP_TURNS * together.size())
            .warmupTime(TURN)
            .measurementIterations(MEASURED_TURNS * together.size())
            .measurementTime(TURN)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    Iterator<Library> turns = Iterators.cycle(together);
    Map<Library, Double> rates = new EnumMap<>(Library.class);
    for (IterationResult turn :
        new Runner(options).runSingle().getAggregatedResult().getIterationResults()) {
      rates.merge(turns.next(), turn.getPrimaryResult().getScore() / MEASURED_TURNS, Double::sum);
    }
    return rates;
  }
}
