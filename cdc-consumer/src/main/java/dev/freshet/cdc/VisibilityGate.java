package dev.freshet.cdc;

import com.google.common.collect.Comparators;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.TransactionVisibility;
import dev.freshet.core.TimeSource;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.function.LongPredicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds an event until a query would see its transaction (rule 2). A database logs a commit before
 * other connections can see it: briefly under load, and for as long as it waits for a synchronous
 * standby. Were the invalidation sent then, a loader could refill the old row under a valid lease.
 */
final class VisibilityGate {
  private static final Logger log = LoggerFactory.getLogger(VisibilityGate.class);
  private static final Duration FIRST_PAUSE = Duration.ofNanos(100_000);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(20);
  private static final Duration WORTH_A_WARNING = Duration.ofSeconds(2);

  private final TransactionVisibility transactions;
  private final TimeSource time;
  private volatile boolean closed;

  /** What has once been visible stays so, which lets one snapshot serve a whole batch. */
  private LongPredicate visible = transaction -> false;

  VisibilityGate(TransactionVisibility transactions, TimeSource time) {
    this.time = time;
    this.transactions = transactions;
  }

  boolean isOpenFor(LogEvent event) throws SQLException {
    if (!visible.test(event.transaction())) {
      visible = transactions.visible();
    }
    return visible.test(event.transaction());
  }

  void awaitOpenFor(LogEvent event) throws SQLException {
    long heldSince = time.tick();
    boolean warned = false;
    for (Duration pause = FIRST_PAUSE;
        !isOpenFor(event);
        pause = Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE)) {
      time.pause(pause);
      if (closed) {
        throw new CancellationException("The cdc-consumer is stopping");
      }
      if (!warned && time.since(heldSince).compareTo(WORTH_A_WARNING) > 0) {
        warned = true;
        log.warn(
            "Marks stand still: transaction {} is logged but not yet visible. Is a synchronous"
                + " replica down, or an XA transaction in doubt?",
            event.transaction());
      }
    }
  }

  void close() {
    closed = true;
  }
}
