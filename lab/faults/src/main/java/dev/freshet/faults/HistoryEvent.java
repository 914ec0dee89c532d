package dev.freshet.faults;

import dev.freshet.client.Source;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One line of a history. Times are {@link System#nanoTime}, which the processes of a machine share
 * and which no fault of a wall clock touches.
 *
 * @param source null unless the API tells it
 * @param version of the row; it only grows, from {@link #ABSENT} to {@link #DELETED}
 * @param since for the kinds that say so
 */
record HistoryEvent(
    Kind kind,
    Cache cache,
    @Nullable Source source,
    int key,
    int version,
    long start,
    long end,
    long since) {
  /** What a read gives for a row that is not yet inserted, and for one that is deleted. */
  static final int ABSENT = 0;

  static final int DELETED = Integer.MAX_VALUE;

  /** What a read gives for another key's row. It is older than any version. */
  static final int FOREIGN = -1;

  enum Kind {
    /** A commit that returned at the end. */
    WRITE,
    /** A version that a query of the table had seen by the end. */
    ROW,
    DELETE_BEGUN,
    FAILED_WRITE,
    READ,
    /** It must reflect the commits that had returned by {@code since}. */
    FRESH_READ,
    /** It was made once the pipeline claimed to have caught up to {@code since}. */
    SWEEP_READ,
    FAILED_READ,
    /** A reader's loader took a connection. */
    QUERY,
    /** A call of the application's own loader. The version is how many were then running. */
    LOAD
  }

  /** The ways in which the one table is read. */
  enum Cache {
    NEAR,
    SPREAD,
    OWN,
    /** Not Freshet: plain cache-aside, whose keys an {@code evict} rule deletes. */
    ASIDE;

    static List<Cache> ofFreshet() {
      return List.of(NEAR, SPREAD, OWN);
    }

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns an event that takes no time and concerns no cache. */
  static HistoryEvent now(Kind kind, int key, int version) {
    long now = System.nanoTime();
    return new HistoryEvent(kind, Cache.OWN, null, key, version, now, now, 0);
  }
}
