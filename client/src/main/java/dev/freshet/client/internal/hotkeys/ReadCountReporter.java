package dev.freshet.client.internal.hotkeys;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.Exceptions;
import dev.freshet.core.TimeSource;
import dev.freshet.core.hot.HotKeyView;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.ReadReportStream;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.AnyShardSelector;
import dev.freshet.core.redis.RedisErrors;
import dev.freshet.core.redis.ShardRouter;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends one client's read counts to Redis five times a second, and fetches the list of hot keys. It
 * runs on a background worker. A client that reads nothing sends nothing, and a report is dropped
 * if the previous report is still being sent.
 */
public final class ReadCountReporter implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ReadCountReporter.class);
  private static final Duration PERIOD = Duration.ofMillis(200);
  private static final int MAX_KEYS = 256;
  private static final int MAX_CHARACTERS = 16_000;

  private final KeyReadCounter counts = new KeyReadCounter();
  private final HotKeyView hotKeys;
  private final AnyShardSelector anyShard;
  private final Executor workers;
  private final TimeSource time;
  private final AtomicBoolean started = new AtomicBoolean();
  private final AtomicBoolean refusalLogged = new AtomicBoolean();
  private volatile boolean closed;

  /** Needs no lock, because only {@link #report} uses it, and reports run one after another. */
  private CompletableFuture<?> sending = completedFuture(null);

  public ReadCountReporter(
      String deployment, ShardRouter shards, Executor workers, TimeSource time) {
    this.hotKeys = new HotKeyView(deployment, shards);
    this.anyShard = new AnyShardSelector(shards);
    this.workers = workers;
    this.time = time;
  }

  KeyReadCounter counts() {
    return counts;
  }

  HotKeyView hotKeys() {
    return hotKeys;
  }

  /** Starts reporting, unless that has started already. */
  void start() {
    if (!started.getAndSet(true)) {
      reportLater(time.now());
    }
  }

  @Override
  public void close() {
    closed = true;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The last stage logs any failure.
  private void reportLater(long from) {
    time.after(PERIOD)
        .thenRunAsync(() -> report(from), workers)
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                log.warn("A report of read counts was lost", failure);
              }
              if (!closed) {
                reportLater(time.now());
              }
            });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failure leaves the hot keys as they were.
  private void report(long from) {
    if (closed) {
      return;
    }
    long to = time.now();
    Map<EntryName, Long> read = counts.drain();
    if (!read.isEmpty()) {
      hotKeys.refresh().exceptionally(this::noteRefusal);
      if (sending.isDone()) {
        KeyCounts report =
            new KeyCounts(from, to, KeyCounts.busiest(read, MAX_KEYS, MAX_CHARACTERS));
        sending =
            anyShard
                .ask(connection -> ReadReportStream.append(connection, report))
                .exceptionally(this::noteRefusal);
      }
    }
  }

  /** Logs once that Redis refused a command. Reads hit every other failure too, and log it. */
  private @Nullable Void noteRefusal(Throwable failure) {
    if (RedisErrors.isRefusal(failure) && !refusalLogged.getAndSet(true)) {
      log.warn(
          "Redis refused a command for hot keys. Reads continue, but hot keys are not spread: {}",
          Exceptions.describe(failure));
    }
    return null;
  }
}
