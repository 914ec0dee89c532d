package dev.freshet.cdc.mysql;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.freshet.cdc.mysql.binlog.BinlogPosition;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Notices changes that a session has kept out of the binlog with {@code sql_log_bin = 0}, as the
 * restore of a dump may. It belongs to the log handler's thread.
 *
 * <p>Twice a second it reads each captured table's {@link TableTimestamps}. If they have moved, the
 * binlog must show an event that accounts for that by the time it has been read to where it then
 * ended. Otherwise the table's caches are flushed (rule 8). A logged change at about the same time
 * hides an unlogged one, since the times do not say who moved them.
 */
final class UnloggedWriteDetector {
  private static final int BEATS_BETWEEN_READINGS = 5;

  /** The times have whole seconds, and MariaDB's are those of a transaction's start. */
  private static final int SETTLING_SECONDS = 2;

  private static final int MAX_PAUSE_SECONDS = 60;

  /** What it needs to ask of the server. */
  interface TimestampSource {
    Map<TableName, TableTimestamps> timesOf(Collection<TableName> tables) throws SQLException;

    BinlogPosition binlogEnd() throws SQLException;

    /** Returns the last event that a query would see. */
    long visibleUpTo();

    /**
     * MySQL moves a table's time also when an {@code INSERT IGNORE} or an upsert meets a unique key
     * and changes nothing.
     */
    boolean movesTimesWithoutChanges();
  }

  /**
   * A move of a table's times that no event has accounted for yet.
   *
   * @param visibleBefore only an event after this one can account for it
   * @param end where the binlog ended once the move was seen
   */
  private record Suspicion(long visibleBefore, BinlogPosition end, boolean isCertain) {}

  private final TimestampSource server;
  private final boolean watchesUpdateTime;
  private final Map<TableName, Long> lastEvents = new HashMap<>();
  private final Map<TableName, WatchedTable> watched = new HashMap<>();
  private long beats;

  /** Unless it watches the update time, it notices only a table that is made anew. */
  UnloggedWriteDetector(TimestampSource server, boolean watchesUpdateTime) {
    this.watchesUpdateTime = watchesUpdateTime;
    this.server = server;
  }

  /** Takes each table with all whose changes may cascade into it, and reads their times now. */
  void watch(Map<TableName, Set<TableName>> tables) throws SQLException {
    watched.keySet().retainAll(tables.keySet());
    tables.forEach(
        (table, causes) ->
            watched.computeIfAbsent(table, any -> new WatchedTable()).causes = causes);
    read();
  }

  /** The binlog is read again from this second on, and must account for every later write. */
  void resumeFrom(long epochSecond) throws SQLException {
    BinlogPosition end = server.binlogEnd();
    for (WatchedTable table : watched.values()) {
      if (watchesUpdateTime && table.times != null && table.times.updated() > epochSecond) {
        table.suspicion = new Suspicion(0, end, /* isCertain= */ false);
      }
    }
  }

  void noteLogged(TableName table, long event) {
    lastEvents.put(table, event);
  }

  /** Returns when each table that exists was created, as of the last reading. */
  Map<TableName, Long> creationTimes() {
    return ImmutableMap.copyOf(
        Maps.transformValues(
            Maps.filterValues(watched, table -> table.times != null),
            table -> requireNonNull(table.times).created()));
  }

  /** Call it at each beat, with the beat's place in the binlog. */
  List<TableName> dueForFlush(BinlogPosition readUpTo) throws SQLException {
    if (++beats % BEATS_BETWEEN_READINGS == 0) {
      read();
    }
    List<TableName> due = new ArrayList<>();
    watched.forEach(
        (name, table) -> {
          table.judgeSuspicion(readUpTo);
          if (table.takeFlush()) {
            due.add(name);
          }
        });
    return due;
  }

  private void read() throws SQLException {
    long visible = server.visibleUpTo();
    Map<TableName, TableTimestamps> times = server.timesOf(watched.keySet());
    BinlogPosition end = null;
    for (Map.Entry<TableName, WatchedTable> each : watched.entrySet()) {
      WatchedTable table = each.getValue();
      TableTimestamps before = table.times;
      TableTimestamps now = times.get(each.getKey());
      if (before != null && now != null && !table.hasEventAfter(table.visibleBefore)) {
        boolean replaced =
            now.created() != before.created() || (now.updated() == 0 && before.updated() != 0);
        boolean written =
            now.updated() != before.updated() && (watchesUpdateTime || table.isCertain);
        if (replaced || (written && table.suspicion == null)) {
          end = end != null ? end : server.binlogEnd();
          table.suspicion = new Suspicion(table.visibleBefore, end, replaced);
        }
      }
      // A table that is missing for a moment is compared with what it was before.
      if (now != null) {
        table.times = now;
        table.visibleBefore = visible;
      }
    }
  }

  private final class WatchedTable {
    private Set<TableName> causes = Set.of();
    private @Nullable TableTimestamps times;

    /** The last event that was visible before those times were read. */
    private long visibleBefore;

    private @Nullable Suspicion suspicion;

    /** While this is set, a flush is owed: further writes may not have moved the times. */
    private @Nullable Long settlesAt;

    private boolean isCertain;
    private long flushedAt;
    private long pauseSeconds;

    private boolean hasEventAfter(long event) {
      return causes.stream().anyMatch(table -> lastEvents.getOrDefault(table, 0L) > event);
    }

    private void judgeSuspicion(BinlogPosition readUpTo) {
      Suspicion open = suspicion;
      if (open == null) {
        return;
      } else if (hasEventAfter(open.visibleBefore())) {
        suspicion = null;
      } else if (readUpTo.hasReached(open.end())) {
        suspicion = null;
        isCertain |= open.isCertain() || !server.movesTimesWithoutChanges();
        settlesAt = requireNonNull(times).now() + SETTLING_SECONDS;
      }
    }

    /**
     * Flushes once a second until the table has settled. Where the writes may be none at all, each
     * flush doubles the pause before the next, so that they cannot make a cache useless.
     */
    private boolean takeFlush() {
      if (settlesAt == null) {
        return false;
      }
      long now = requireNonNull(times).now();
      long sinceFlush = Math.abs(now - flushedAt);
      if (sinceFlush < (isCertain ? 1 : pauseSeconds)) {
        return false;
      }
      pauseSeconds =
          sinceFlush > 2 * MAX_PAUSE_SECONDS
              ? SETTLING_SECONDS
              : Math.min(2 * pauseSeconds, MAX_PAUSE_SECONDS);
      flushedAt = now;
      if (now >= settlesAt) {
        settlesAt = null;
        isCertain = false;
      }
      return true;
    }
  }
}
