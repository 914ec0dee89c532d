package dev.freshet.faults;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Runs rounds of faults in a {@link FaultEnvironment}. Each round ends with a sweep, in which the
 * applications read every key in use, so that a stuck entry is found before a later flush can hide
 * it.
 */
final class FaultRoundRunner {
  private static final int LATEST_ENTRY_MILLIS = 2_000;

  /** For this long, a client's circuit breaker may still bypass a shard that is back. */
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
    List<Cue> scheduledFaults =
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
            scheduledFaults,
            scheduled -> {
              Waits.rest(scheduled.delay);
              return scheduled.fault.strike().run(environment, scheduled.random);
            });
    Waits.rest(faults.isEmpty() ? Waits.HOLD : Duration.ZERO);
    long faultsEndedAt = System.nanoTime();
    recoveryWatcher.awaitCaughtUp();
    Duration recovery = Duration.ofNanos(System.nanoTime() - faultsEndedAt);
    repairs.forEach(Runnable::run);
    if (faults.stream().anyMatch(fault -> fault.parts().contains(Fault.Part.REDIS))) {
      Waits.rest(BREAKERS_CLOSE);
    }
    sweep();
    long databaseBack =
        faults.stream()
            .flatMap(fault -> DatabaseFaults.aftermath(fault).stream())
            .mapToLong(time -> faultsEndedAt + time.toNanos())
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
