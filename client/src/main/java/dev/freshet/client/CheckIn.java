package dev.freshet.client;

import dev.freshet.core.Time;
import dev.freshet.core.redis.Shards;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps one client in touch with its operators and the {@link ReferenceClock}, from the opening of
 * its first cache.
 */
final class CheckIn implements AutoCloseable {
  private static final Duration PERIOD = Duration.ofMillis(200);
  private static final int PERIODS_PER_REPORT = 5;

  private final Shards shards;
  private final ReferenceClock reference;
  private final Switchboard switchboard;
  private final UsageReporter usage;
  private final Executor workers;
  private final Time time;
  private final AtomicBoolean started = new AtomicBoolean();
  private volatile boolean closed;

  CheckIn(Shards shards, ReferenceClock reference, Executor workers, Time time) {
    this.shards = shards;
    this.reference = reference;
    this.switchboard = new Switchboard(shards, time);
    this.usage = new UsageReporter(shards);
    this.workers = workers;
    this.time = time;
  }

  /** Reports a cache's counts from now on, and returns its switch. */
  Switch enrol(String cache, Tally tally) {
    usage.add(cache, tally);
    Switch own = switchboard.switchOf(cache);
    if (!started.getAndSet(true)) {
      step(1);
    }
    return own;
  }

  /** Waits briefly for a last report, which is the only one of a program that ends soon. */
  @Override
  public void close() {
    closed = true;
    usage.report().applyToEither(time.after(PERIOD).thenApply(late -> null), either -> true).join();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // No call fails.
  private void step(long number) {
    if (!closed) {
      time.untilCheckIn(PERIOD).thenRunAsync(() -> step(number + 1), workers);
      switchboard.poll();
      if (number % PERIODS_PER_REPORT == 0) {
        usage.report();
        reference.measureAgain(shards);
      }
    }
  }
}
