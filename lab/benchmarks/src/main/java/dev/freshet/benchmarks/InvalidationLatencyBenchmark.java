package dev.freshet.benchmarks;

import com.google.common.math.Quantiles;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/** Measures the time from commit to invalidation, and on to a near cache. */
record InvalidationLatencyBenchmark(int rate, int seconds) {
  /** Until the JIT compilers have finished, they take the cores from what is being measured. */
  private static final int WARM_UP_ROUNDS = 12;

  /** The defaults spend their time waiting, so they need fewer. */
  private static final int WARM_UP_ROUNDS_FOR_ALL = 2;

  int changes() {
    return rate * seconds;
  }

  void run(BenchmarkEnvironment environment, int rounds)
      throws SQLException, InterruptedException, IOException {
    System.out.printf("%nCommit to invalidation at %d changes/s, in ms%n", rate);
    PeerPipelines rivals = new PeerPipelines(environment, /* pollMillis= */ 1);
    BenchmarkPipeline freshet = environment.freshet();
    List<BenchmarkPipeline> pipelines = List.of(rivals.defaults(), rivals.tuned(), freshet);
    ScoreTable scores = new ScoreTable();
    try (LatencyProbe probe = new LatencyProbe(environment.redis(), rate, changes());
        NearEvictionWatcher watcher = new NearEvictionWatcher(environment, changes())) {
      for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
        if (round == 0) {
          scores = new ScoreTable();
        }
        boolean all = round >= -WARM_UP_ROUNDS_FOR_ALL;
        for (BenchmarkPipeline pipeline : all ? pipelines : pipelines.subList(1, 3)) {
          probe.fill(pipeline);
          note(scores, pipeline.name(), probe.measure(pipeline, id -> {}).millis());
        }
        if (all) {
          // Watching takes time from the cores, so it has turns of its own.
          probe.fill(freshet);
          watcher.fill();
          LatencyProbe.Times times = probe.measure(freshet, watcher::watch);
          note(scores, "Freshet, while watched", times.millis());
          note(scores, "Freshet, to a near cache", watcher.millis(times));
        }
      }
    }
    scores.print("%.1f");
    for (BenchmarkPipeline rival : pipelines.subList(0, 2)) {
      System.out.printf(
          "  Freshet's p99 against %-30s %s%n",
          rival.name(),
          scores.of(freshet.name(), "p99").over(scores.of(rival.name(), "p99")).show("%.3f"));
    }
  }

  private static void note(ScoreTable scores, String contender, List<Double> millis) {
    for (int percent : List.of(50, 99)) {
      scores.add(contender, "p" + percent, Quantiles.percentiles().index(percent).compute(millis));
    }
  }
}
