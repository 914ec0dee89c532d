package dev.freshet.cdc.database;

import io.debezium.pipeline.DataChangeEvent;
import java.util.ArrayList;
import java.util.List;

/**
 * The records that Debezium has read and no handler has taken yet. One thread puts, and one takes.
 * Once it is closed it gives out nothing, so no record is ever taken after one that was dropped.
 */
final class Inbox {
  static final int MOST_RECORDS = 4_096;
  static final long MOST_BYTES = 32 << 20;

  // All three are guarded by this object's monitor.
  private List<DataChangeEvent> waiting = new ArrayList<>();
  private long bytes;
  private boolean closed;

  /** Waits while it is full. */
  void put(DataChangeEvent record) throws InterruptedException {
    long size = record.objectSize();
    synchronized (this) {
      while (!closed && (waiting.size() >= MOST_RECORDS || bytes >= MOST_BYTES)) {
        wait();
      }
      if (!closed) {
        waiting.add(record);
        bytes += size;
        notifyAll();
      }
    }
  }

  /** Waits for a record, and returns all that there are, in order; none once it is closed. */
  synchronized List<DataChangeEvent> take() throws InterruptedException {
    while (!closed && waiting.isEmpty()) {
      wait();
    }
    List<DataChangeEvent> taken = closed ? List.of() : waiting;
    waiting = new ArrayList<>();
    bytes = 0;
    notifyAll();
    return taken;
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }
}
