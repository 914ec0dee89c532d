package dev.freshet.benchmarks;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.math.Quantiles;
import dev.freshet.sandbox.Sandbox;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Measures the time from commit to invalidation, for Freshet and for Debezium's defaults. */
@Command(
    name = "freshet benchmark",
    description =
        "Measures the time from commit to invalidation, against Debezium's defaults with a DEL"
            + " consumer.")
public final class Benchmarks implements Callable<Integer> {
  /** Until the JIT compilers have finished, they take the cores from what is being measured. */
  private static final int WARM_UP_ROUNDS = 9;

  @Option(names = "--rate", description = "Changes a second (default: ${DEFAULT-VALUE}).")
  int rate = 1_000;

  @Option(names = "--seconds", description = "The length of a round (default: ${DEFAULT-VALUE}).")
  int seconds = 10;

  @Option(
      names = "--rounds",
      description = "Measured rounds for each pipeline (default: ${DEFAULT-VALUE}).")
  int rounds = 5;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  /** Runs the benchmark and prints its figures. */
  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Benchmarks()).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (rate < 1 || seconds < 1 || rounds < 1 || (long) rate * seconds > 1_000_000) {
      System.err.println(
          "freshet benchmark: each option must be at least 1, and a round at most a million"
              + " changes");
      return 2;
    }
    try (Sandbox sandbox = new Sandbox()) {
      Contenders setup = new Contenders(sandbox, rate * seconds);
      List<Contender> contenders = List.of(setup.debeziumDefaults(), setup.freshet());
      ListMultimap<Contender, Double> measured = ArrayListMultimap.create();
      System.out.printf(
          "Commit to invalidation at %d changes/s, on %d cores%n%n",
          rate, Runtime.getRuntime().availableProcessors());
      try (LatencyProbe probe = new LatencyProbe(setup.redis())) {
        for (int round = 1 - WARM_UP_ROUNDS; round <= rounds; round++) {
          for (Contender contender : contenders) {
            List<Double> millis = probe.measure(contender, rate, rate * seconds);
            print(round < 1 ? "warm-up" : "round " + round, contender, millis);
            if (round >= 1) {
              measured.putAll(contender, millis);
            }
          }
        }
      }
      System.out.println();
      contenders.forEach(contender -> print("all rounds", contender, measured.get(contender)));
      double ratio =
          percentile(99, measured.get(contenders.get(0)))
              / percentile(99, measured.get(contenders.get(1)));
      System.out.printf(
          Locale.ROOT, "%nFreshet's p99 is 1/%.1f of that of Debezium's defaults.%n", ratio);
    }
    return 0;
  }

  private static void print(String label, Contender contender, List<Double> millis) {
    System.out.printf(
        Locale.ROOT,
        "%-11s %-26s p50 %7.1f ms   p99 %7.1f ms   max %7.1f ms%n",
        label,
        contender.name(),
        percentile(50, millis),
        percentile(99, millis),
        percentile(100, millis));
  }

  private static double percentile(int percent, List<Double> values) {
    return Quantiles.percentiles().index(percent).compute(values);
  }
}
