package dev.freshet.faults;

import static java.util.concurrent.CompletableFuture.supplyAsync;

import com.google.common.base.Preconditions;
import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.sandbox.ChildProcess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Helpers for sleeping, polling, freezing processes and running actions in parallel. */
final class Waits {
  /** How long a fault lasts: long enough to exceed the bound. */
  static final Duration FAULT_DURATION = ItemTable.BOUND.multipliedBy(2);

  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);

  private Waits() {}

  static void sleep(Duration time) {
    Uninterruptibles.sleepUninterruptibly(time);
  }

  static void until(String what, BooleanSupplier condition) {
    Stopwatch waited = Stopwatch.createStarted();
    while (!condition.getAsBoolean()) {
      Preconditions.checkState(
          waited.elapsed().compareTo(WAIT_TIMEOUT) < 0, "Gave up waiting until %s", what);
      sleep(Duration.ofMillis(50));
    }
  }

  /** Keeps processes stopped while an action runs. */
  static void whileFrozen(List<ChildProcess> processes, Runnable action) {
    processes.forEach(process -> process.signal("STOP"));
    try {
      action.run();
    } finally {
      processes.forEach(process -> process.signal("CONT"));
    }
  }

  /** Runs an action for each item, each on a thread of its own, and returns the results. */
  static <T, R> List<R> inParallel(List<T> items, Function<T, R> action) {
    return items.stream()
        .map(item -> supplyAsync(() -> action.apply(item), work -> new Thread(work).start()))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }
}
