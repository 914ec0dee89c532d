package dev.freshet.client.internal.concurrent;

import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.RejectedExecutionException;

/** Threads for work that must not hold up a network thread. They start on demand, one per core. */
public final class WorkerPool implements Executor, AutoCloseable {
  /** A ForkJoinPool adds a thread when a worker blocks on a future, as a nested read does. */
  private final ForkJoinPool pool;

  public WorkerPool(String job) {
    this.pool =
        new ForkJoinPool(
            Runtime.getRuntime().availableProcessors(),
            owner -> {
              ForkJoinWorkerThread thread =
                  ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(owner);
              thread.setName("freshet-" + job);
              return thread;
            },
            null,
            /* asyncMode= */ true);
  }

  @Override
  public void execute(Runnable work) {
    try {
      pool.execute(work);
    } catch (RejectedExecutionException closed) {
      // A read that began before the client was closed still gets its answer.
      work.run();
    }
  }

  @Override
  public void close() {
    pool.shutdown();
  }
}
