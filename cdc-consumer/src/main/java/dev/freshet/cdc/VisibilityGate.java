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
 * Holds an event back until a query would see the event's transaction (rule 2). {@link
 * LogEventProcessor} calls the gate on the log handler thread.
 *
 * <p>A database logs a commit before other connections can see the commit. The delay is brief under
 * load, but lasts for as long as the commit waits for a synchronous standby. If the invalidation
 * were sent during that delay, a client could load the old row and store it under a valid lease.
 */
final class VisibilityGate {
  private static final Logger log = LoggerFactory.getLogger(VisibilityGate.class);
  private static final Duration FIRST_PAUSE = Duration.ofNanos(100_000);
  private static final Duration MAX_PAUSE = Duration.ofMillis(20);
  private static final Duration WARN_AFTER = Duration.ofSeconds(2);

  private final TransactionVisibility transactions;
  private final TimeSource time;
  private volatile boolean closed;

  /**
   * The last visibility test obtained from the database. A visible transaction stays visible, so
   * one test can serve a whole batch.
   */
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
        pause = Comparators.min(pause.multipliedBy(2), MAX_PAUSE)) {
      time.pause(pause);
      if (closed) {
        throw new CancellationException("The cdc-consumer is stopping");
      }
      if (!warned && time.since(heldSince).compareTo(WARN_AFTER) > 0) {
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
