package dev.freshet.cdc.database;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * A bounded queue of log records, from the log reader thread to the log handler thread. A closed
 * queue returns no more records, so no record is ever taken after a record that was dropped.
 *
 * @param <R> the type of the records
 */
public final class LogRecordQueue<R> {
  static final int MAX_RECORDS = 4_096;
  static final long MAX_BYTES = 32 << 20;

  private final ToLongFunction<R> sizeOf;

  // All three are guarded by this object's monitor.
  private List<R> records = new ArrayList<>();
  private long bytes;
  private boolean closed;

  /** Creates a queue that estimates a record's size in bytes with {@code sizeOf}. */
  public LogRecordQueue(ToLongFunction<R> sizeOf) {
    this.sizeOf = sizeOf;
  }

  /** Adds a record, waiting while the queue is full. */
  public void put(R record) throws InterruptedException {
    long size = sizeOf.applyAsLong(record);
    synchronized (this) {
      while (!closed && isFull()) {
        wait();
      }
      add(record, size);
    }
  }

  /** Adds a record without waiting. Returns false, and adds nothing, if the queue is full. */
  public synchronized boolean offer(R record) {
    if (isFull()) {
      return false;
    }
    add(record, sizeOf.applyAsLong(record));
    return true;
  }

  /**
   * Waits for a record, and returns all queued records in order; empty once the queue is closed.
   */
  synchronized List<R> take() throws InterruptedException {
    while (!closed && records.isEmpty()) {
      wait();
    }
    List<R> taken = closed ? List.of() : records;
    records = new ArrayList<>();
    bytes = 0;
    notifyAll();
    return taken;
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }

  private synchronized boolean isFull() {
    return records.size() >= MAX_RECORDS || bytes >= MAX_BYTES;
  }

  private synchronized void add(R record, long size) {
    if (!closed) {
      records.add(record);
      bytes += size;
      notifyAll();
    }
  }
}
