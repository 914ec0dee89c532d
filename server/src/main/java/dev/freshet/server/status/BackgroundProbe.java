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
  private static final Duration SILENCE = Duration.ofSeconds(4);

  private final String system;
  private final ProbeQuery<T> question;
  private final Duration pause;
  private final ExecutorService thread;
  private final Stopwatch sinceAsked = Stopwatch.createUnstarted();
  private @Nullable CompletableFuture<ProbeResult<T>> asking;
  private @Nullable ProbeResult<T> latest;

  /** Both methods are called on the probe's thread. */
  interface ProbeQuery<T> {
    T ask() throws SQLException;

    /** Closes any connections that the query keeps. The next {@link #ask} opens them again. */
    default void hangUp() {}
  }

  BackgroundProbe(String system, Duration pause, ProbeQuery<T> probeQuery) {
    this.system = system;
    this.question = probeQuery;
    this.pause = pause;
    this.thread =
        Executors.newSingleThreadExecutor(
            new ThreadFactoryBuilder().setNameFormat("freshet-probe").setDaemon(true).build());
  }

  /**
   * Starts a query, unless the previous query is still running or started less than {@link #pause}
   * ago.
   */
  void begin() {
    if (asking == null || (asking.isDone() && sinceAsked.elapsed().compareTo(pause) >= 0)) {
      latest = asking == null ? null : asking.join();
      sinceAsked.reset().start();
      asking = supplyAsync(this::ask, thread);
    }
  }

  /**
   * Returns the current query's result, waiting until {@code timeout} after the query began. The
   * first query gets at least {@link #SILENCE}. On a timeout, returns the previous result, or a
   * failure if the current query has already been running for {@link #SILENCE}.
   */
  ProbeResult<T> await(Duration timeout) {
    ProbeResult<T> noAnswer = ProbeResult.failed(system + " does not answer");
    Duration wait = latest == null ? Comparators.max(timeout, SILENCE) : timeout;
    ProbeResult<T> fallback =
        latest != null && sinceAsked.elapsed().compareTo(SILENCE) < 0 ? latest : noAnswer;
    return requireNonNull(asking)
        .copy()
        .completeOnTimeout(fallback, wait.minus(sinceAsked.elapsed()).toNanos(), NANOSECONDS)
        .join();
  }

  @Override
  public void close() {
    thread.execute(question::hangUp);
    thread.shutdown();
  }

  private ProbeResult<T> ask() {
    try {
      return ProbeResult.of(question.ask());
    } catch (SQLException | RuntimeException e) {
      question.hangUp();
      return ProbeResult.failed(FailureMessages.describe(e));
    }
  }
}
