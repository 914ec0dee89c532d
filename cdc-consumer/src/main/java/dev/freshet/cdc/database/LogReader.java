package dev.freshet.cdc.database;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Longs;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.core.Failures;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import io.debezium.pipeline.DataChangeEvent;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The embedded Debezium engine, and a thread that hands its records on. It keeps no offsets but the
 * database's own, and never retries: a gap could hide behind a reconnect.
 */
public final class LogReader implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(LogReader.class);

  private static final Map<String, String> ENGINE =
      Map.ofEntries(
          Map.entry("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore"),
          Map.entry("offset.flush.interval.ms", "1000"),
          Map.entry("errors.max.retries", "0"),
          Map.entry("record.processing.threads", "1"),
          Map.entry("skipped.operations", "none"),
          Map.entry("tombstones.on.delete", "false"),
          Map.entry("extended.headers.enabled", "false"),
          // With snapshot.mode=no_data and no stored offset, the engine would begin at the end of
          // the log. This begins where the database says that it was last confirmed.
          Map.entry("snapshot.mode", "configuration_based"),
          Map.entry("snapshot.mode.configuration.based.snapshot.data", "false"),
          Map.entry("snapshot.mode.configuration.based.snapshot.schema", "false"),
          Map.entry("snapshot.mode.configuration.based.start.stream", "true"));

  /** The engine spins through the last millisecond of each poll, so 1 would cost half a core. */
  private static final Map<String, String> POLLED =
      Map.of(
          "poll.interval.ms",
          "5",
          "max.batch.size",
          "" + Inbox.MOST_RECORDS,
          "max.queue.size",
          "" + 2 * Inbox.MOST_RECORDS,
          "max.queue.size.in.bytes",
          "" + Inbox.MOST_BYTES);

  /** Takes each batch on one thread. While it blocks, the engine reads ahead, then waits. */
  public interface Handler {
    /** Any exception ends the reader. */
    void handle(List<LogEvent> events) throws Exception;
  }

  /** Understands one connector's records. */
  public interface Decoder {
    /** Returns nothing for a record that says nothing about this deployment. */
    List<LogEvent> decode(SourceRecord record, LogEvent.Confirmation confirmation);
  }

  /** The engine failed by itself, rather than through its handler. */
  public static final class Failed extends Exception {
    private static final long serialVersionUID = 1L;

    private Failed(@Nullable Throwable cause) {
      super(
          "the log cannot be read: "
              + (cause == null ? "the engine stopped" : withoutRowData(cause)));
    }

    /** The database's and the network's messages are safe; a parser's would quote the value. */
    private static String withoutRowData(Throwable failure) {
      Throwable root = Failures.root(failure);
      return root instanceof SQLException || root instanceof IOException
          ? Failures.describe(root)
          : root.getClass().getName();
    }
  }

  /**
   * Each batch costs a query at the gate and a record in Kafka. So the next gathers for this long
   * for each record of the last, within limits.
   */
  private static final long GATHER_NANOS_PER_RECORD = 100_000;

  private static final long LEAST_GATHER_NANOS = Duration.ofMillis(2).toNanos();
  private static final long MOST_GATHER_NANOS = Duration.ofMillis(10).toNanos();

  private final DebeziumEngine<RecordChangeEvent<SourceRecord>> engine;
  private final Bypass.Ends bypass = new Bypass.Ends();
  private final Decoder decoder;
  private final Handler handler;
  private final Thread reading;
  private final Thread handling = new Thread(this::handleAll, "freshet-log-handler");
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private final CountDownLatch settled = new CountDownLatch(1);

  private LogReader(Properties properties, boolean polled, Decoder decoder, Handler handler) {
    this.decoder = decoder;
    this.handler = handler;
    (polled ? POLLED : bypass.properties()).forEach(properties::putIfAbsent);
    this.engine =
        DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
            .using(properties)
            .using(
                (success, message, cause) -> {
                  failure.compareAndSet(null, new Failed(cause));
                  settled.countDown();
                })
            .using(
                new DebeziumEngine.ConnectorCallback() {
                  @Override
                  public void pollingStarted() {
                    settled.countDown();
                  }
                })
            .notifying(polled ? this::pass : LogReader::commit)
            .build();
    this.reading = new Thread(engine, "freshet-log-reader");
    handling.setUncaughtExceptionHandler(
        (thread, cause) -> failure.compareAndSet(null, new Failed(cause)));
  }

  /**
   * Starts an engine for a connector that reads on after an event that it could not read. Only the
   * engine's poll hears of that in time, so records come by way of it, and none can be confirmed.
   */
  public static LogReader polled(Map<String, String> connector, Decoder decoder, Handler handler) {
    return start(connector, /* polled= */ true, decoder, handler);
  }

  /** Starts an engine for a connector that stops at its first failure; see {@link Bypass}. */
  public static LogReader direct(Map<String, String> connector, Decoder decoder, Handler handler) {
    return start(connector, /* polled= */ false, decoder, handler);
  }

  private static LogReader start(
      Map<String, String> connector, boolean polled, Decoder decoder, Handler handler) {
    Properties properties = new Properties();
    properties.putAll(ENGINE);
    properties.putAll(connector);
    LogReader reader = new LogReader(properties, polled, decoder, handler);
    reader.bypass.open();
    reader.handling.start();
    reader.reading.start();
    // An engine that is still starting refuses to be closed.
    Uninterruptibles.awaitUninterruptibly(reader.settled);
    return reader;
  }

  /** Throws what ended the reader, if anything has. */
  public void requireAlive() throws Exception {
    Exception cause = failure.get();
    if (cause != null) {
      throw cause;
    }
  }

  @Override
  public void close() {
    bypass.close();
    handling.interrupt();
    try {
      engine.close();
    } catch (IOException | IllegalStateException alreadyStopping) {
      log.debug("The engine was already stopping", alreadyStopping);
    }
    Stream.of(reading, handling)
        .forEach(thread -> Uninterruptibles.joinUninterruptibly(thread, Duration.ofSeconds(15)));
  }

  private void pass(
      List<RecordChangeEvent<SourceRecord>> records,
      DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> unused)
      throws InterruptedException {
    for (RecordChangeEvent<SourceRecord> record : records) {
      bypass.inbox.put(new DataChangeEvent(record.record()));
    }
  }

  private static void commit(
      List<RecordChangeEvent<SourceRecord>> confirmed,
      DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> committer)
      throws InterruptedException {
    committer.markProcessed(Iterables.getLast(confirmed));
    committer.markBatchFinished();
  }

  /** Ends at the first failure: a batch was dropped, so no later beat may be published. */
  private void handleAll() {
    try {
      for (List<DataChangeEvent> records = bypass.inbox.take();
          !records.isEmpty();
          records = bypass.inbox.take()) {
        long began = System.nanoTime();
        handler.handle(decode(records));
        long gather =
            Longs.constrainToRange(
                records.size() * GATHER_NANOS_PER_RECORD, LEAST_GATHER_NANOS, MOST_GATHER_NANOS);
        LockSupport.parkNanos(began + gather - System.nanoTime());
      }
    } catch (Exception e) {
      failure.compareAndSet(null, e);
    }
  }

  private List<LogEvent> decode(List<DataChangeEvent> records) throws Failed {
    List<LogEvent> events = new ArrayList<>(records.size());
    try {
      records.forEach(
          record ->
              events.addAll(decoder.decode(record.getRecord(), () -> bypass.confirm(record))));
    } catch (RuntimeException e) {
      throw new Failed(e);
    }
    return events;
  }
}
