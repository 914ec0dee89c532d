package dev.freshet.simulation;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/**
 * Gives each loader a thread of its own, because the client attributes SQL to loads by thread, and
 * because a reader that waits for a load must not keep that load from resuming. The event loop
 * stands still while such a thread runs, so a seed still decides the order of everything.
 */
final class SimulatedThreads implements AutoCloseable {
  private static final Executor POOL =
      Executors.newCachedThreadPool(new ThreadFactoryBuilder().setDaemon(true).build());

  private final Semaphore eventLoopTurn = new Semaphore(0);

  /** The semaphore on which each suspended thread waits. */
  private final Set<Semaphore> suspended = new LinkedHashSet<>();

  private boolean threadIsRunning;
  private boolean closed;

  /** Whether the caller is one of these threads, and not the event loop. */
  boolean isCurrent() {
    return threadIsRunning;
  }

  /** Runs work on a new thread, and returns when the work has ended or is suspended. */
  void start(Runnable work) {
    yieldTo(
        () ->
            POOL.execute(
                () -> {
                  try {
                    work.run();
                  } finally {
                    eventLoopTurn.release();
                  }
                }));
  }

  /**
   * Suspends the current thread.
   *
   * @param scheduleResume is given the action with which an event resumes the thread
   */
  void suspend(Consumer<Runnable> scheduleResume) {
    if (!closed) {
      Semaphore turn = new Semaphore(0);
      suspended.add(turn);
      scheduleResume.accept(() -> resume(turn));
      eventLoopTurn.release();
      turn.acquireUninterruptibly();
    }
    if (closed) {
      throw new CancellationException("The simulation has ended");
    }
  }

  /** Ends the work that is still suspended. */
  @Override
  public void close() {
    closed = true;
    List.copyOf(suspended).forEach(this::resume);
  }

  private void resume(Semaphore turn) {
    suspended.remove(turn);
    yieldTo(turn::release);
  }

  private void yieldTo(Runnable wake) {
    threadIsRunning = true;
    wake.run();
    eventLoopTurn.acquireUninterruptibly();
    threadIsRunning = false;
  }
}
