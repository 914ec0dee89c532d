package dev.freshet.faults;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Runs rounds of faults in a {@link FaultEnvironment}. Each round ends with a sweep, in which the
 * applications read every key in use, so that a stuck entry is found before a later flush can hide
 * it.
 */
final class FaultRoundRunner {
  private static final int MAX_START_DELAY_MILLIS = 2_000;

  /** For this long, a client's circuit breaker may still bypass a shard that is back. */
  private static final Duration BREAKER_CLOSE_TIME = Duration.ofMillis(2_500);

  private final FaultEnvironment environment;
  private final RecoveryWatcher recoveryWatcher;
  private final Random random;
  private int probes;

  private record ScheduledFault(Fault fault, Duration delay, Random random) {}

  FaultRoundRunner(FaultEnvironment environment, RecoveryWatcher recoveryWatcher, Random random) {
    this.environment = environment;
    this.recoveryWatcher = recoveryWatcher;
    this.random = random;
  }

  FaultRound runRound(List<Fault> faults) {
    long start = System.nanoTime();
    List<ScheduledFault> scheduledFaults =
        faults.stream()
            // An application is repaired last, because it needs the gateway in order to start.
            .sorted(Comparator.comparing(fault -> fault.parts().contains(Fault.Part.APPLICATION)))
            .map(
                fault ->
                    new ScheduledFault(
                        fault,
                        Duration.ofMillis(
                            faults.size() > 1 ? random.nextInt(MAX_START_DELAY_MILLIS) : 0),
                        new Random(random.nextLong())))
            .toList();
    List<Runnable> repairs =
        Waits.inParallel(
            scheduledFaults,
            scheduled -> {
              Waits.sleep(scheduled.delay);
              return scheduled.fault.injector().inject(environment, scheduled.random);
            });
    Waits.sleep(faults.isEmpty() ? Waits.FAULT_DURATION : Duration.ZERO);
    long faultsEndedAt = System.nanoTime();
    recoveryWatcher.awaitCaughtUp();
    Duration recovery = Duration.ofNanos(System.nanoTime() - faultsEndedAt);
    repairs.forEach(Runnable::run);
    if (faults.stream().anyMatch(fault -> fault.parts().contains(Fault.Part.REDIS))) {
      Waits.sleep(BREAKER_CLOSE_TIME);
    }
    sweep();
    long databaseBack =
        faults.stream()
            .flatMap(fault -> DatabaseFaults.queryFailureWindow(fault).stream())
            .mapToLong(time -> faultsEndedAt + time.toNanos())
            .max()
            .orElse(start);
    Waits.until("the pools have recovered", () -> System.nanoTime() > databaseBack);
    return new FaultRound(
        faults,
        start,
        databaseBack,
        recovery,
        recoveryWatcher.takeMaxLag(),
        recoveryWatcher.takeFlushed());
  }

  private void sweep() {
    environment.writers().recordAllRows();
    long since = System.nanoTime();
    recoveryWatcher.awaitCaughtUp();
    probes++;
    for (int i = 0; i < SharedCounters.APPLICATIONS; i++) {
      environment.counters.set(SharedCounters.Cell.PROBE, i, -probes);
      environment.counters.set(SharedCounters.Cell.SWEEP, i, since);
    }
    IntStream.range(0, SharedCounters.APPLICATIONS)
        .forEach(
            i ->
                environment
                    .applications
                    .get(i)
                    .process()
                    .awaitUntil(
                        () -> environment.counters.get(SharedCounters.Cell.SWEPT, i) == since));
  }
}
