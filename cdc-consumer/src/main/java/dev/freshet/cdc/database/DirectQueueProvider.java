package dev.freshet.cdc.database;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.redis.RandomTokens;
import io.debezium.connector.base.QueueProvider;
import io.debezium.pipeline.DataChangeEvent;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of Debezium's queue, whose poll waits out its whole interval and spins through
 * the last millisecond of it. Records go straight to a {@link LogReader}, and the engine is shown
 * only those that the reader has confirmed. Public only so that Debezium can create it.
 */
public final class DirectQueueProvider implements QueueProvider<DataChangeEvent> {
  private static final String NAME = "freshet";
  private static final String TICKET = "freshet.bypass";

  /** Debezium passes a provider nothing but text, so a ticket leads it to its reader. */
  private static final Map<String, DirectQueueTarget> OPEN = new ConcurrentHashMap<>();

  private DirectQueueTarget ends = new DirectQueueTarget();

  /** One reader's side of it. */
  static final class DirectQueueTarget {
    final LogRecordQueue<DataChangeEvent> inbox = new LogRecordQueue<>(DataChangeEvent::objectSize);
    private final String ticket = RandomTokens.next();

    /** A later confirmation covers an earlier one. */
    private final AtomicReference<@Nullable DataChangeEvent> confirmed = new AtomicReference<>();

    /**
     * They lead an engine here while this is open. It polls only for confirmations and failures.
     */
    Map<String, String> properties() {
      return Map.of("queue.provider.type", NAME, TICKET, ticket, "poll.interval.ms", "250");
    }

    void open() {
      OPEN.put(ticket, this);
    }

    void confirm(DataChangeEvent record) {
      confirmed.set(record);
    }

    void close() {
      OPEN.remove(ticket);
      inbox.close();
    }
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void configure(Map<String, ?> properties) {
    ends = requireNonNull(OPEN.get(String.valueOf(properties.get(TICKET))), "the reader is closed");
  }

  @Override
  public void enqueue(DataChangeEvent record) throws InterruptedException {
    ends.inbox.put(record);
  }

  @Override
  public @Nullable DataChangeEvent poll() {
    return ends.confirmed.getAndSet(null);
  }

  @Override
  public int size() {
    return ends.confirmed.get() == null ? 0 : 1;
  }
}
