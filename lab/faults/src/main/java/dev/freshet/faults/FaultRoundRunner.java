package dev.freshet.faults;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Plays rounds on a stage. Each ends with a sweep of the caches, before a later flush can hide
 * anything.
 */
final class FaultRoundRunner {
  private static final int LATEST_ENTRY_MILLIS = 2_000;

  /** Until then a client may still go round a shard that has returned. */
  private static final Duration BREAKERS_CLOSE = Duration.ofMillis(2_500);

  private final FaultEnvironment environment;
  private final RecoveryWatcher recoveryWatcher;
  private final Random random;
  private int probes;

  private record Cue(Fault fault, Duration delay, Random random) {}

  FaultRoundRunner(FaultEnvironment environment, RecoveryWatcher recoveryWatcher, Random random) {
    this.environment = environment;
    this.recoveryWatcher = recoveryWatcher;
    this.random = random;
  }

  FaultRound play(List<Fault> faults) {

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
        Waits.together(
            cues,
            cue -> {
              Waits.rest(cue.delay);
              return cue.fault.strike().run(environment, cue.random);
            });
    Waits.rest(faults.isEmpty() ? Waits.HOLD : Duration.ZERO);
    long struckUntil = System.nanoTime();
    recoveryWatcher.awaitCaughtUp();
    Duration recovery = Duration.ofNanos(System.nanoTime() - struckUntil);
    repairs.forEach(Runnable::run);
    if (faults.stream().anyMatch(fault -> fault.parts().contains(Fault.Part.REDIS))) {
      Waits.rest(BREAKERS_CLOSE);
    }
    sweep();
    long databaseBack =
        faults.stream()
            .flatMap(fault -> DatabaseFaults.aftermath(fault).stream())
            .mapToLong(time -> struckUntil + time.toNanos())
            .max()
            .orElse(start);
    Waits.until("the pools have recovered", () -> System.nanoTime() > databaseBack);
    return new FaultRound(
        faults,
        start,
        databaseBack,
        recovery,
        recoveryWatcher.takeLongestLag(),
        recoveryWatcher.takeFlushed());
  }

  private void sweep() {
    environment.writers().look();
    long since = System.nanoTime();
    recoveryWatcher.awaitCaughtUp();
    probes++;
    for (int i = 0; i < SharedCounters.APPLICATIONS; i++) {
      environment.board.set(SharedCounters.Cell.PROBE, i, -probes);
      environment.board.set(SharedCounters.Cell.SWEEP, i, since);
    }
    IntStream.range(0, SharedCounters.APPLICATIONS)
        .forEach(
            i ->
                environment
                    .applications
                    .get(i)
                    .process()
                    .awaitUntil(
                        () -> environment.board.get(SharedCounters.Cell.SWEPT, i) == since));
  }
}
