package dev.freshet.cdc.database;

import com.google.common.primitives.Longs;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.core.Exceptions;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a database's log on one thread, and hands its events on in batches from another. It ends at
 * the first failure and never retries, because a gap could hide behind a reconnect.
 */
public final class LogReader implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(LogReader.class);

  /** A connection to one kind of database's log. */
  public interface LogSource {
    /**
     * Puts each record into the inbox, in order, until it fails or is closed. It must put none
     * after one that it has lost.
     */
    void read() throws Exception;

    /** Makes {@link #read} end. */
    void close() throws IOException;
  }

  /**
   * Understands a source's records, on the handler's thread.
   *
   * @param <R> the type of the records
   */
  public interface LogDecoder<R> {
    /** Returns nothing for a record that says nothing about this deployment. */
    List<LogEvent> decode(R record) throws SQLException;
  }

  /** Takes each batch on one thread. While it blocks, the source reads ahead, and then waits. */
  public interface EventHandler {
    /** Any exception ends the reader. */
    void handle(List<LogEvent> events) throws Exception;
  }

  /** The source or the decoder failed, rather than the handler. */
  public static final class LogReadException extends Exception {
    private static final long serialVersionUID = 1L;

    private LogReadException(@Nullable Throwable cause) {
      super(
          "the log cannot be read: "
              + (cause == null ? "its connection has ended" : withoutRowData(cause)));
    }

    /** The database's and the network's messages are safe; a parser's would quote the value. */
    private static String withoutRowData(Throwable failure) {
      Throwable root = Exceptions.root(failure);
      return root instanceof SQLException || root instanceof IOException
          ? Exceptions.describe(failure)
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

  private final LogSource source;
  private final LogRecordQueue<?> inbox;
  private final Thread reading = new Thread(this::readAll, "freshet-log-reader");
  private final Thread handling;
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();

  private <R> LogReader(
      LogSource source, LogRecordQueue<R> inbox, LogDecoder<R> decoder, EventHandler handler) {
    this.source = source;
    this.inbox = inbox;
    this.handling = new Thread(() -> handleAll(inbox, decoder, handler), "freshet-log-handler");
  }

  /** Starts both threads. */
  public static <R> LogReader start(
      LogSource source, LogRecordQueue<R> inbox, LogDecoder<R> decoder, EventHandler handler) {
    LogReader reader = new LogReader(source, inbox, decoder, handler);
    for (Thread thread : List.of(reader.handling, reader.reading)) {
      thread.setUncaughtExceptionHandler((same, cause) -> reader.fail(new LogReadException(cause)));
      thread.start();
    }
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
    inbox.close();
    handling.interrupt();
    try {
      source.close();
    } catch (IOException | IllegalStateException alreadyStopping) {
      log.debug("The log connection was already closing", alreadyStopping);
    }
    Stream.of(reading, handling)
        .forEach(thread -> Uninterruptibles.joinUninterruptibly(thread, Duration.ofSeconds(15)));
  }

  private void readAll() {
    try {
      source.read();
      fail(new LogReadException(null));
    } catch (Exception e) {
      fail(new LogReadException(e));
    }
  }

  /** Ends at the first failure: a batch was dropped, so no later beat may be published. */
  private <R> void handleAll(LogRecordQueue<R> from, LogDecoder<R> decoder, EventHandler handler) {
    try {
      for (List<R> records = from.take(); !records.isEmpty(); records = from.take()) {
        long began = System.nanoTime();
        handler.handle(decode(records, decoder));
        long gather =
            Longs.constrainToRange(
                records.size() * GATHER_NANOS_PER_RECORD, LEAST_GATHER_NANOS, MOST_GATHER_NANOS);
        LockSupport.parkNanos(began + gather - System.nanoTime());
      }
    } catch (Exception e) {
      fail(e);
    }
  }

  private static <R> List<LogEvent> decode(List<R> records, LogDecoder<R> decoder)
      throws LogReadException, SQLException {
    List<LogEvent> events = new ArrayList<>(records.size());
    try {
      for (R record : records) {
        events.addAll(decoder.decode(record));
      }
    } catch (RuntimeException e) {
      throw new LogReadException(e);
    }
    return events;
  }

  private void fail(Exception cause) {
    failure.compareAndSet(null, cause);
  }
}
