package dev.freshet.client.internal.concurrent;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.freshet.client.FreshetException;
import dev.freshet.client.LoadFailedException;
import dev.freshet.client.OverloadedException;
import dev.freshet.client.internal.stats.CacheStats;
import dev.freshet.core.Exceptions;
import dev.freshet.core.TimeSource;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheTuning;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Runs one cache's loads, at most {@code max-loads} at a time. A load may wait for {@code
 * load-timeout} before it starts, and then run for as long. Any thread may submit, and no method
 * blocks. Results fail only with a {@link FreshetException}.
 */
public final class LoadExecutor implements AutoCloseable {
  private final String cache;
  private final CacheTuning tuning;
  private final CacheStats stats;
  private final TimeSource time;
  private final LoadLimiter limiter;
  private final ThreadPoolExecutor threads;
  private volatile boolean closed;

  public LoadExecutor(CacheSettings settings, CacheStats stats, TimeSource time) {
    this.stats = stats;
    this.cache = settings.name();
    this.tuning = settings.tuning();
    this.time = time;
    this.limiter = new LoadLimiter(tuning, time);
    this.threads =
        new ThreadPoolExecutor(
            tuning.maxLoads(),
            tuning.maxLoads(),
            30,
            SECONDS,
            new LinkedBlockingQueue<>(),
            work -> new LoaderThread(work, cache));
    threads.allowCoreThreadTimeOut(true);
  }

  public static boolean isLoaderThread() {
    return Thread.currentThread() instanceof LoaderThread;
  }

  /**
   * Runs a loader on one of the cache's loader threads, and interrupts it at the timeout. A loader
   * that ignores the interrupt still counts towards {@code max-loads}, so the cap holds even then.
   */
  public <T> CompletableFuture<T> submit(Callable<T> loader) {
    return whenAdmitted(() -> runOnLoaderThread(loader, /* counted= */ true));
  }

  /** Like {@link #submit}, for a query that the metrics do not count as a load. */
  public <T> CompletableFuture<T> submitUncounted(Callable<T> query) {
    return whenAdmitted(() -> runOnLoaderThread(query, /* counted= */ false));
  }

  /**
   * Admits a load that runs on its reader's thread. The reader cannot be interrupted, so at the
   * timeout the load fails and stops counting towards {@code max-loads}.
   *
   * @param start tells the reader to begin, without blocking, and returns the reader's result
   */
  public <T> CompletableFuture<T> admitCallerLoad(Supplier<CompletableFuture<T>> start) {
    return whenAdmitted(
        () -> {
          long startTick = time.tick();
          CompletableFuture<T> load = new CompletableFuture<>();
          CompletableFuture<T> result =
              load.handle(
                      (value, failure) -> {
                        count(
                            failure == null
                                || Exceptions.root(failure) instanceof LoadDeclinedException,
                            startTick);
                        limiter.release();
                        return failure;
                      })
                  .thenCompose(
                      failure ->
                          failure == null
                              ? load
                              : failedFuture(asLoadFailure(Exceptions.unwrap(failure))));
          failAtTimeout(load, () -> {});
          Futures.forward(start.get(), load);
          return result;
        });
  }

  /** Refuses new loads. Those already accepted finish, so that their readers get an answer. */
  @Override
  public void close() {
    closed = true;
    // Shutting the pool down would reject the loads that still wait. This ends each idle thread.
    threads.setKeepAliveTime(1, NANOSECONDS);
  }

  private <T> CompletableFuture<T> whenAdmitted(Supplier<CompletableFuture<T>> load) {
    if (closed) {
      return failedFuture(new LoadFailedException(cache, "the client is closed", null));
    }
    return limiter.acquire().thenCompose(granted -> granted ? load.get() : failedFuture(reject()));
  }

  private <T> CompletableFuture<T> runOnLoaderThread(Callable<T> loader, boolean counted) {
    LoadTask<T> load = new LoadTask<>(loader, counted);
    try {
      time.executorFor(threads).execute(load.task);
    } catch (OutOfMemoryError noThread) {
      if (load.claimed.compareAndSet(false, true)) {
        limiter.release();
        return failedFuture(new LoadFailedException(cache, "no thread could start", noThread));
      }
    }
    return load.result;
  }

  private void failAtTimeout(CompletableFuture<?> load, Runnable onTimeout) {
    Futures.onTimeout(
        load,
        time.after(tuning.loadTimeout()),
        () -> {
          String problem =
              "the loader ran past load-timeout (" + tuning.loadTimeout().toMillis() + "ms)";
          if (load.completeExceptionally(new LoadFailedException(cache, problem, null))) {
            onTimeout.run();
          }
        });
  }

  private void count(boolean succeeded, long startTick) {
    (succeeded ? stats.loads : stats.failedLoads).add(time.since(startTick));
  }

  private FreshetException asLoadFailure(Throwable failure) {
    return failure instanceof FreshetException own
        ? own
        : new LoadFailedException(
            cache, "the loader threw " + failure.getClass().getName(), failure);
  }

  private OverloadedException reject() {
    stats.rejectedLoads.increment();
    return new OverloadedException(
        cache,
        "the load could not start within load-timeout (%dms); all of max-loads (%d) are in use"
            .formatted(tuning.loadTimeout().toMillis(), tuning.maxLoads()));
  }

  private final class LoadTask<T> {
    private final Callable<T> loader;
    private final boolean counted;
    private final FutureTask<?> task = new FutureTask<>(this::run, null);
    private final CompletableFuture<T> result = new CompletableFuture<>();

    /** Set once: by the thread that runs the load, or by a submitter that could start no thread. */
    private final AtomicBoolean claimed = new AtomicBoolean();

    LoadTask(Callable<T> loader, boolean counted) {
      this.loader = loader;
      this.counted = counted;
    }

    private void run() {
      if (!claimed.compareAndSet(false, true)) {
        return;
      }
      long startTick = time.tick();
      T value;
      try {
        failAtTimeout(result, () -> task.cancel(true));
        value = loader.call();
      } catch (Throwable e) {
        finish(/* succeeded= */ false, startTick);
        result.completeExceptionally(asLoadFailure(e));
        return;
      }
      finish(/* succeeded= */ !result.isDone(), startTick);
      result.complete(value);
    }

    private void finish(boolean succeeded, long startTick) {
      if (counted) {
        count(succeeded, startTick);
      }
      limiter.release();
    }
  }

  private static final class LoaderThread extends Thread {
    LoaderThread(Runnable work, String cache) {
      // The thread serves every reader, so it must not inherit the tenant or locale of the first.
      super(null, work, "freshet-load-" + cache, 0, false);
      setDaemon(true);
    }
  }
}
