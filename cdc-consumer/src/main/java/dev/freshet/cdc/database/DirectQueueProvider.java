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
 * Replaces Debezium's queue, whose poll waits out its whole interval and spins through the last
 * millisecond. Records go straight to a {@link LogReader}, and the engine's poll returns only
 * records that have been confirmed. Public only so that Debezium can create it.
 */
public final class DirectQueueProvider implements QueueProvider<DataChangeEvent> {
  private static final String NAME = "freshet";
  private static final String TICKET = "freshet.bypass";

  /**
   * The open targets, by token. Debezium passes a provider only text properties, so the provider
   * finds its target by a token in those properties.
   */
  private static final Map<String, DirectQueueTarget> OPEN = new ConcurrentHashMap<>();

  private DirectQueueTarget ends = new DirectQueueTarget();

  /** One {@link LogReader}'s end of the queue. */
  static final class DirectQueueTarget {
    final LogRecordQueue<DataChangeEvent> inbox = new LogRecordQueue<>(DataChangeEvent::objectSize);
    private final String ticket = RandomTokens.next();

    /**
     * The latest confirmed record that the engine has not polled yet. A later confirmation covers
     * an earlier one.
     */
    private final AtomicReference<@Nullable DataChangeEvent> confirmed = new AtomicReference<>();

    /**
     * Returns the properties that connect an engine to this target while the target is open. The
     * engine polls only for confirmations and failures, so the poll interval can be long.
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
