package dev.freshet.cdc.database;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.core.Failures;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The embedded Debezium engine, on a thread of its own. It keeps no offsets but the database's own,
 * and never retries: a gap could hide behind a reconnect.
 */
public final class LogReader implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(LogReader.class);

  private static final Map<String, String> ENGINE =
      Map.ofEntries(
          Map.entry("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore"),
          Map.entry("offset.flush.interval.ms", "1000"),
          Map.entry("errors.max.retries", "0"),
          Map.entry("record.processing.threads", "1"),
          // The engine spins through the last millisecond of each poll, so 1 costs half a core.
          Map.entry("poll.interval.ms", "5"),
          Map.entry("max.batch.size", "4096"),
          Map.entry("max.queue.size", "16384"),
          Map.entry("max.queue.size.in.bytes", "" + (64 << 20)),
          Map.entry("skipped.operations", "none"),
          Map.entry("tombstones.on.delete", "false"),
          Map.entry("extended.headers.enabled", "false"),
          // With snapshot.mode=no_data and no stored offset, the engine would begin at the end of
          // the log. This begins where the database says that it was last confirmed.
          Map.entry("snapshot.mode", "configuration_based"),
          Map.entry("snapshot.mode.configuration.based.snapshot.data", "false"),
          Map.entry("snapshot.mode.configuration.based.snapshot.schema", "false"),
          Map.entry("snapshot.mode.configuration.based.start.stream", "true"));

  /**
   * Takes each batch on the engine's thread. While it blocks, the engine reads ahead, then waits.
   */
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

  private final DebeziumEngine<RecordChangeEvent<SourceRecord>> engine;
  private final Decoder decoder;
  private final Handler handler;
  private final Thread thread;
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private final CountDownLatch settled = new CountDownLatch(1);

  private LogReader(Properties properties, Decoder decoder, Handler handler) {
    this.decoder = decoder;
    this.handler = handler;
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
            .notifying(this::handle)
            .build();
    this.thread = new Thread(engine, "freshet-log-reader");
  }

  /** Starts an engine with a connector's own properties. */
  public static LogReader start(Map<String, String> connector, Decoder decoder, Handler handler) {
    Properties properties = new Properties();
    properties.putAll(ENGINE);
    properties.putAll(connector);
    LogReader reader = new LogReader(properties, decoder, handler);
    reader.thread.start();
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
    try {
      engine.close();
    } catch (IOException | IllegalStateException alreadyStopping) {
      log.debug("The engine was already stopping", alreadyStopping);
    }
    Uninterruptibles.joinUninterruptibly(thread, Duration.ofSeconds(30));
  }

  private void handle(
      List<RecordChangeEvent<SourceRecord>> records,
      DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> committer) {
    if (failure.get() != null) {
      // A batch was dropped, so no later beat may be published or confirmed.
      return;
    }
    List<LogEvent> events = new ArrayList<>(records.size());
    for (RecordChangeEvent<SourceRecord> record : records) {
      events.addAll(
          decoder.decode(
              record.record(),
              () -> {
                committer.markProcessed(record);
                committer.markBatchFinished();
              }));
    }
    try {
      handler.handle(events);
    } catch (Exception e) {
      failure.compareAndSet(null, e);
    }
  }
}
