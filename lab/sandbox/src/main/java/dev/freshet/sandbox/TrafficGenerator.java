package dev.freshet.sandbox;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Repeats an action at a steady rate, on one thread for each actor. A thread that has stalled does
 * not send a burst to catch up.
 */
public final class TrafficGenerator implements AutoCloseable {
  private static final long MAX_BEHIND_NANOS = Duration.ofMillis(20).toNanos();

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<CompletableFuture<Void>> loops;
  private final LongAdder done = new LongAdder();
  private volatile boolean closed;

  /**
   * Starts one thread for each actor. Together, the threads run the action {@code perSecond} times
   * a second.
   */
  public <T> TrafficGenerator(int perSecond, List<T> actors, Consumer<T> action) {
    long pauseNanos = Duration.ofSeconds(actors.size()).toNanos() / perSecond;
    loops =
        actors.stream()
            .map(
                actor ->
                    CompletableFuture.runAsync(
                        () -> repeat(() -> action.accept(actor), pauseNanos), threads))
            .toList();
  }

  /** Waits for this many more actions. Throws if an action has failed. */
  public void awaitMore(int actions) {
    long wanted = done.sum() + actions;
    while (done.sum() < wanted) {
      throwIfFailed();
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** Throws if an action has failed. */
  public void throwIfFailed() {
    loops.forEach(loop -> loop.getNow(null));
  }

  /** Stops, and waits for the actions that are running. Throws if an action has failed. */
  @Override
  public void close() {
    closed = true;
    threads.shutdown();
    loops.forEach(CompletableFuture::join);
  }

  private void repeat(Runnable action, long pauseNanos) {
    for (long due = System.nanoTime(); !closed; due += pauseNanos) {
      while (due - System.nanoTime() > 0) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      due += Math.max(0, System.nanoTime() - due - MAX_BEHIND_NANOS);
      action.run();
      done.increment();
    }
  }
}
