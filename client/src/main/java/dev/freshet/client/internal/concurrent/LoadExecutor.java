package dev.freshet.client.internal.concurrent;

import dev.freshet.client.FreshetException;
import dev.freshet.client.LoadFailedException;
import dev.freshet.client.OverloadedException;
import dev.freshet.client.internal.stats.CacheStats;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.freshet.client.internal.Errand;
import dev.freshet.core.TimeSource;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheTuning;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Runs one cache's loaders, at most {@code max-loads} at a time. A load may wait {@code
 * load-timeout} for its turn, and then run for as long. A loader that ignores its interrupt keeps
 * its place, so the cap holds even then.
 */
public final class LoadExecutor implements AutoCloseable {
  private static final int MOST_WAITING = 10_000;

  private final String cache;
  private final CacheTuning tuning;
  private final CacheStats stats;
  private final TimeSource time;
  private final ThreadPoolExecutor threads;

  public LoadExecutor(CacheSettings settings, CacheStats stats, TimeSource time) {
    this.stats = stats;
    this.cache = settings.name();
    this.tuning = settings.tuning();
    this.time = time;
    this.threads =
        new ThreadPoolExecutor(
            tuning.maxLoads(),
            tuning.maxLoads(),
            30,
            SECONDS,
            new LinkedBlockingQueue<>(MOST_WAITING),
            work -> new LoaderThread(work, cache));
    threads.allowCoreThreadTimeOut(true);
  }

  public static boolean isLoaderThread() {
    return Thread.currentThread() instanceof LoaderThread;
  }

  /** Queues a load. The result fails only with a {@link FreshetException}. */
  public <T> CompletableFuture<T> submit(Callable<T> loader) {
    return queue(new LoadTask<>(loader, /* counted= */ true));
  }

  /** Like {@link #submit}, for a question to the database that the metrics do not call a load. */
  public <T> CompletableFuture<T> submitUncounted(Callable<T> question) {
    return queue(new LoadTask<>(question, /* counted= */ false));
  }

  private <T> CompletableFuture<T> queue(LoadTask<T> load) {
    try {
      time.on(threads).execute(load.task);
    } catch (RejectedExecutionException e) {
      return failedFuture(
          threads.isShutdown()
              ? new LoadFailedException(cache, "the client is closed", e)
              : reject());
    }
    load.limit(load.turn, load::giveUp);
    return load.result;
  }

  /** Lets the loads that have been accepted finish, so that their readers get an answer. */
  @Override
  public void close() {
    threads.shutdown();
  }

  private OverloadedException reject() {
    stats.rejectedLoads.increment();
    return new OverloadedException(
        cache,
        "no turn to load within load-timeout (%dms); all of max-loads (%d) are in use"
            .formatted(tuning.loadTimeout().toMillis(), tuning.maxLoads()));
  }

  private final class LoadTask<T> {
    private final Callable<T> loader;
    private final boolean counted;
    private final FutureTask<?> task = new FutureTask<>(this::run, null);
    private final CompletableFuture<T> result = new CompletableFuture<>();

    /** Completed once: by the thread that starts the load, or by the timer that gives it up. */
    private final CompletableFuture<Boolean> turn = new CompletableFuture<>();

    LoadTask(Callable<T> loader, boolean counted) {
      this.loader = loader;
      this.counted = counted;
    }

    private void run() {
      if (!turn.complete(true)) {
        return;
      }
      limit(result, this::interrupt);
      long startTick = time.tick();
      try {
        T value = loader.call();
        count(result.isDone() ? stats.failedLoads : stats.loads, startTick);
        result.complete(value);
      } catch (Throwable e) {
        count(e instanceof Errand.Declined ? stats.loads : stats.failedLoads, startTick);
        result.completeExceptionally(
            e instanceof FreshetException
                ? e
                : new LoadFailedException(cache, "the loader threw " + e.getClass().getName(), e));
      }
    }

    private void count(CacheStats.LoadTimer outcome, long startTick) {
      if (counted) {
        outcome.add(time.since(startTick));
      }
    }

    private void giveUp() {
      if (turn.complete(false)) {
        threads.remove(task);
        result.completeExceptionally(reject());
      }
    }

    private void interrupt() {
      String problem =
          "the loader ran past load-timeout (" + tuning.loadTimeout().toMillis() + "ms)";
      if (result.completeExceptionally(new LoadFailedException(cache, problem, null))) {
        task.cancel(true);
      }
    }

    private void limit(CompletableFuture<?> stage, Runnable onTimeout) {
      Futures.unlessEnded(stage, time.after(tuning.loadTimeout()), onTimeout);
    }
  }

  private static final class LoaderThread extends Thread {
    LoaderThread(Runnable work, String cache) {
      // It serves every reader, so it must not inherit the tenant or locale of the first.
      super(null, work, "freshet-load-" + cache, 0, false);
      setDaemon(true);
    }
  }
}
