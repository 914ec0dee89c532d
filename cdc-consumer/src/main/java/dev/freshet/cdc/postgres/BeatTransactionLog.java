package dev.freshet.cdc.postgres;

import com.google.common.collect.EvictingQueue;
import java.util.Queue;

/** The ids of the transactions in which this process committed its latest beats. Thread-safe. */
final class BeatTransactionLog {
  static final int CAPACITY = 100;

  private final Queue<Long> ids = EvictingQueue.create(CAPACITY);

  synchronized void add(long id) {
    ids.add(id);
  }

  synchronized boolean contains(long id) {
    return ids.contains(id);
  }

  /**
   * Call this when a run begins, because another server may give the same ids to other
   * transactions.
   */
  synchronized void clear() {
    ids.clear();
  }
}
