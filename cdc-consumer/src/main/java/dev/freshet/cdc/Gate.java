package dev.freshet.cdc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.Transactions;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongPredicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds an event until a query would see its transaction (rule 2). A database logs a commit before
 * other connections can see it: briefly under load, and for as long as it waits for a synchronous
 * standby. Were the invalidation sent then, a loader could refill the old row under a valid lease.
 */
final class Gate {
  private static final Logger log = LoggerFactory.getLogger(Gate.class);
  private static final Duration FIRST_PAUSE = Duration.ofNanos(100_000);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(20);
  private static final Duration WORTH_A_WARNING = Duration.ofSeconds(2);

  private final Transactions transactions;
  private final CountDownLatch closed = new CountDownLatch(1);

  /** What has once been visible stays so, which lets one snapshot serve a whole batch. */
  private LongPredicate visible = transaction -> false;

  Gate(Transactions transactions) {
    this.transactions = transactions;
  }

  boolean isOpenFor(LogEvent event) throws SQLException {
    if (!visible.test(event.transaction())) {
      visible = transactions.visible();
    }
    return visible.test(event.transaction());
  }

  void awaitOpenFor(LogEvent event) throws SQLException, InterruptedException {
    Stopwatch held = Stopwatch.createStarted();
    boolean warned = false;
    for (Duration pause = FIRST_PAUSE;
        !isOpenFor(event);
        pause = Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE)) {
      if (closed.await(pause.toNanos(), NANOSECONDS)) {
        throw new CancellationException("The cdc-consumer is stopping");
      }
      if (!warned && held.elapsed().compareTo(WORTH_A_WARNING) > 0) {
        warned = true;
        log.warn(
            "Marks stand still: transaction {} is logged but not yet visible. Is a synchronous"
                + " replica down, or an XA transaction in doubt?",
            event.transaction());
      }
    }
  }

  void close() {
    closed.countDown();
  }
}
