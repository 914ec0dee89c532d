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
 * Asks one system on a thread of its own, so that one that hangs hides no other. For one caller.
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

    /** Closes any connections that it keeps, which the next question opens again. */
    default void hangUp() {}
  }

  BackgroundProbe(String system, Duration pause, ProbeQuery<T> question) {
    this.system = system;
    this.question = question;
    this.pause = pause;
    this.thread =
        Executors.newSingleThreadExecutor(
            new ThreadFactoryBuilder().setNameFormat("freshet-probe").setDaemon(true).build());
  }

  /** Asks again, if the last question has ended and is at least a pause old. */
  void begin() {
    if (asking == null || (asking.isDone() && sinceAsked.elapsed().compareTo(pause) >= 0)) {
      latest = asking == null ? null : asking.join();
      sinceAsked.reset().start();
      asking = supplyAsync(this::ask, thread);
    }
  }

  /** Returns the answer or, if it does not come in time, the one before while that is recent. */
  ProbeResult<T> await(Duration patience) {
    ProbeResult<T> silent = ProbeResult.failed(system + " does not answer");
    Duration wait = latest == null ? Comparators.max(patience, SILENCE) : patience;
    ProbeResult<T> otherwise =
        latest != null && sinceAsked.elapsed().compareTo(SILENCE) < 0 ? latest : silent;
    return requireNonNull(asking)
        .copy()
        .completeOnTimeout(otherwise, wait.minus(sinceAsked.elapsed()).toNanos(), NANOSECONDS)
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
