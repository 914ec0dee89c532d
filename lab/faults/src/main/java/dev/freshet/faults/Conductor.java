package dev.freshet.faults;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Plays rounds on a stage. Each ends with a sweep of the caches, before a later flush can hide
 * anything.
 */
final class Conductor {
  private static final int LATEST_ENTRY_MILLIS = 2_000;

  /** Until then a client may still go round a shard that has returned. */
  private static final Duration BREAKERS_CLOSE = Duration.ofMillis(2_500);

  private final Stage stage;
  private final Lookout lookout;
  private final Random random;
  private int probes;

  private record Cue(Fault fault, Duration delay, Random random) {}

  Conductor(Stage stage, Lookout lookout, Random random) {
    this.stage = stage;
    this.lookout = lookout;
    this.random = random;
  }

  Round play(List<Fault> faults) {

    long start = System.nanoTime();
    List<Cue> cues =
        faults.stream()
            .map(
                fault ->
                    new Cue(
                        fault,
                        Duration.ofMillis(
                            faults.size() > 1 ? random.nextInt(LATEST_ENTRY_MILLIS) : 0),
                        new Random(random.nextLong())))
            .toList();
    List<Runnable> repairs =
        Waiting.together(
            cues,
            cue -> {
              Waiting.rest(cue.delay);
              return cue.fault.strike().run(stage, cue.random);
            });
    Waiting.rest(faults.isEmpty() ? Waiting.HOLD : Duration.ZERO);
    long struckUntil = System.nanoTime();
    lookout.awaitCaughtUp();
    Duration recovery = Duration.ofNanos(System.nanoTime() - struckUntil);
    repairs.forEach(Runnable::run);
    if (faults.stream().anyMatch(fault -> fault.parts().contains(Fault.Part.REDIS))) {
      Waiting.rest(BREAKERS_CLOSE);
    }
    sweep();
    long databaseBack =
        faults.stream()
            .flatMap(fault -> DatabaseFaults.aftermath(fault).stream())
            .mapToLong(time -> struckUntil + time.toNanos())
            .max()
            .orElse(start);
    Waiting.until("the pools have recovered", () -> System.nanoTime() > databaseBack);
    return new Round(
        faults, start, databaseBack, recovery, lookout.takeLongestLag(), lookout.takeFlushed());
  }

  private void sweep() {
    stage.writers().look();
    long since = System.nanoTime();
    lookout.awaitCaughtUp();
    probes++;
    for (int i = 0; i < Board.APPLICATIONS; i++) {
      stage.board.set(Board.Cell.PROBE, i, -probes);
      stage.board.set(Board.Cell.SWEEP, i, since);
    }
    IntStream.range(0, Board.APPLICATIONS)
        .forEach(
            i ->
                stage
                    .applications
                    .get(i)
                    .process()
                    .awaitUntil(() -> stage.board.get(Board.Cell.SWEPT, i) == since));
  }
}
