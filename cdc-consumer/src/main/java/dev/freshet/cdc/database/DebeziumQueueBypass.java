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
public final class DebeziumQueueBypass implements QueueProvider<DataChangeEvent> {
  private static final String NAME = "freshet";
  private static final String TOKEN_PROPERTY = "freshet.bypass";

  /**
   * The open targets, by token. Debezium passes a provider only text properties, so the provider
   * finds its target by a token in those properties.
   */
  private static final Map<String, DirectQueueTarget> OPEN_TARGETS = new ConcurrentHashMap<>();

  private DirectQueueTarget target = new DirectQueueTarget();

  /** One {@link LogReader}'s end of the queue. */
  static final class DirectQueueTarget {
    final LogRecordQueue<DataChangeEvent> queue = new LogRecordQueue<>(DataChangeEvent::objectSize);
    private final String token = RandomTokens.next();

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
      return Map.of("queue.provider.type", NAME, TOKEN_PROPERTY, token, "poll.interval.ms", "250");
    }

    void open() {
      OPEN_TARGETS.put(token, this);
    }

    void confirm(DataChangeEvent record) {
      confirmed.set(record);
    }

    void close() {
      OPEN_TARGETS.remove(token);
      queue.close();
    }
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void configure(Map<String, ?> properties) {
    target =
        requireNonNull(
            OPEN_TARGETS.get(String.valueOf(properties.get(TOKEN_PROPERTY))),
            "the reader is closed");
  }

  @Override
  public void enqueue(DataChangeEvent record) throws InterruptedException {
    target.queue.put(record);
  }

  @Override
  public @Nullable DataChangeEvent poll() {
    return target.confirmed.getAndSet(null);
  }

  @Override
  public int size() {
    return target.confirmed.get() == null ? 0 : 1;
  }
}
