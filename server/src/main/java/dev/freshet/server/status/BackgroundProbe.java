package dev.freshet.server.status;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.freshet.server.text.FailureMessages;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Queries one system (the database, Kafka or Redis) on a thread of its own, so that a system that
 * hangs does not hide the state of the others. Only one thread may call a probe.
 */
final class BackgroundProbe<T> implements AutoCloseable {
  private static final Duration NO_ANSWER_TIMEOUT = Duration.ofSeconds(4);

  private final String system;
  private final ProbeQuery<T> query;
  private final Duration minInterval;
  private final ExecutorService thread;
  private final Stopwatch sinceQueryStart = Stopwatch.createUnstarted();
  private @Nullable CompletableFuture<ProbeResult<T>> currentQuery;
  private @Nullable ProbeResult<T> previousResult;

  /** Both methods are called on the probe's thread. */
  interface ProbeQuery<T> {
    T run() throws SQLException;

    /** Closes any connections that the query keeps. The next {@link #run} opens them again. */
    default void disconnect() {}
  }

  BackgroundProbe(String system, Duration minInterval, ProbeQuery<T> query) {
    this.system = system;
    this.query = query;
    this.minInterval = minInterval;
    this.thread =
        Executors.newSingleThreadExecutor(
            new ThreadFactoryBuilder().setNameFormat("freshet-probe").setDaemon(true).build());
  }

  /**
   * Starts a query, unless the previous query is still running or started less than {@link
   * #minInterval} ago.
   */
  void begin() {
    if (currentQuery == null
        || (currentQuery.isDone() && sinceQueryStart.elapsed().compareTo(minInterval) >= 0)) {
      previousResult = currentQuery == null ? null : currentQuery.join();
      sinceQueryStart.reset().start();
      currentQuery = supplyAsync(this::runQuery, thread);
    }
  }

  /**
   * Returns the current query's result, waiting until {@code timeout} after the query began. The
   * first query gets at least {@link #NO_ANSWER_TIMEOUT}. On a timeout, returns the previous
   * result, or a failure if the current query has already been running for {@link
   * #NO_ANSWER_TIMEOUT}.
   */
  ProbeResult<T> await(Duration timeout) {
    ProbeResult<T> noAnswer = ProbeResult.failed(system + " does not answer");
    Duration wait = previousResult == null ? Comparators.max(timeout, NO_ANSWER_TIMEOUT) : timeout;
    ProbeResult<T> fallback =
        previousResult != null && sinceQueryStart.elapsed().compareTo(NO_ANSWER_TIMEOUT) < 0
            ? previousResult
            : noAnswer;
    return requireNonNull(currentQuery)
        .copy()
        .completeOnTimeout(fallback, wait.minus(sinceQueryStart.elapsed()).toNanos(), NANOSECONDS)
        .join();
  }

  @Override
  public void close() {
    thread.execute(query::disconnect);
    thread.shutdown();
  }

  private ProbeResult<T> runQuery() {
    try {
      return ProbeResult.of(query.run());
    } catch (SQLException | RuntimeException e) {
      query.disconnect();
      return ProbeResult.failed(FailureMessages.describe(e));
    }
  }
}
