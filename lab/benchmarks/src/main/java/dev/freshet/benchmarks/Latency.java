package dev.freshet.benchmarks;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.math.Quantiles;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;

/** Measures the time from commit to invalidation, for Freshet and for Debezium's defaults. */
record Latency(int rate, int seconds) {
  /** Until the JIT compilers have finished, they take the cores from what is being measured. */
  private static final int WARM_UP_ROUNDS = 9;

  int changes() {
    return rate * seconds;
  }

  void run(Stage stage, int rounds) throws SQLException, InterruptedException {
    System.out.printf("%nCommit to invalidation at %d changes/s%n", rate);
    List<Pipeline> pipelines = List.of(stage.startDebeziumDefaults(), stage.freshet());
    ListMultimap<Pipeline, Double> measured = ArrayListMultimap.create();
    try (LatencyProbe probe = new LatencyProbe(stage.redis())) {
      for (int round = 1 - WARM_UP_ROUNDS; round <= rounds; round++) {
        for (Pipeline pipeline : pipelines) {
          List<Double> millis = probe.measure(pipeline, rate, changes());
          print(round < 1 ? "warm-up" : "round " + round, pipeline, millis);
          if (round >= 1) {
            measured.putAll(pipeline, millis);
          }
        }
      }
    }
    pipelines.forEach(pipeline -> print("all rounds", pipeline, measured.get(pipeline)));
    double ratio =
        percentile(99, measured.get(pipelines.get(0)))
            / percentile(99, measured.get(pipelines.get(1)));
    System.out.printf(
        Locale.ROOT, "  Freshet's p99 is 1/%.1f of that of Debezium's defaults.%n", ratio);
  }

  private static void print(String label, Pipeline pipeline, List<Double> millis) {
    System.out.printf(
        Locale.ROOT,
        "  %-11s %-26s p50 %7.1f ms   p99 %7.1f ms   max %7.1f ms%n",
        label,
        pipeline.name(),
        percentile(50, millis),
        percentile(99, millis),
        percentile(100, millis));
  }

  private static double percentile(int percent, List<Double> values) {
    return Quantiles.percentiles().index(percent).compute(values);
  }
}
