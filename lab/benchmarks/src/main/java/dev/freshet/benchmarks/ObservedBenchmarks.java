package dev.freshet.benchmarks;

import dev.freshet.benchmarks.peers.PeerLibrary;
import java.util.List;
import java.util.Set;
import org.openjdk.jmh.runner.RunnerException;

/** The suite that compares observed caches with declared ones. */
record ObservedBenchmarks(Set<Part> parts, int rounds) {
  private static final int ROWS = 200_000;
  static final BenchmarkEnvironment.Extras EXTRAS =
      BenchmarkEnvironment.Extras.NONE.withSettings("max-lag: none").withRows(ROWS);

  /** The parts in the order in which they run. The first two need a nearly empty Redis. */
  enum Part {
    DRAIN,
    SOAK,
    QUERY,
    LOAD,
    NEAR,
    REDIS
  }

  void run(BenchmarkEnvironment environment) throws Exception {
    WatchedDeployment watched = WatchedDeployment.start(environment);
    for (Part part : parts.stream().sorted().toList()) {
      switch (part) {
        case DRAIN -> BacklogDrainBenchmark.compareWithWatch(environment, watched, ROWS, rounds);
        case SOAK -> StampSoakBenchmark.run(environment, watched);
        case QUERY -> new ObservationCostBenchmark(environment, watched, rounds).queries();
        case LOAD -> new ObservationCostBenchmark(environment, watched, rounds).loads();
        case NEAR -> near(environment);
        case REDIS -> redis(environment);
      }
    }
  }

  /** Caffeine runs in each JVM, and so cancels out a slow spell of the machine. */
  private void near(BenchmarkEnvironment environment) throws RunnerException {
    ScoreTable scores =
        HitBenchmarkGroups.inPairs(
                "Near hits",
                List.of(
                    PeerLibrary.CAFFEINE,
                    PeerLibrary.FRESHET_NEAR,
                    PeerLibrary.FRESHET_OBSERVED_NEAR))
            .withLongWarmUp()
            .run(environment, rounds);
    System.out.printf(
        "  Observed against declared: %s%n",
        scores
            .of(PeerLibrary.FRESHET_OBSERVED_NEAR.label(), HitThroughputBenchmark.RATIO)
            .dividedBy(scores.of(PeerLibrary.FRESHET_NEAR.label(), HitThroughputBenchmark.RATIO))
            .summary("%.2f"));
  }

  private void redis(BenchmarkEnvironment environment) throws RunnerException {
    for (int threads : List.of(1, 64)) {
      HitBenchmarkGroups.inOneJvm(
              "Redis hits", threads, List.of(PeerLibrary.FRESHET, PeerLibrary.FRESHET_OBSERVED))
          .withLongWarmUp()
          .run(environment, rounds);
    }
  }
}
