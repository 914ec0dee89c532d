package dev.freshet.cdc.mysql;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.freshet.cdc.mysql.binlog.BinlogPosition;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Detects changes that a session has kept out of the binlog with {@code sql_log_bin = 0}, as the
 * restore of a dump may do. {@link BinlogDecoder} calls this class at each beat, on the log handler
 * thread.
 *
 * <p>Twice a second, the detector reads each captured table's {@link TableTimestamps}. If a table's
 * times have changed, the detector notes where the binlog ends. An event that explains the change
 * must appear before that position, or else the table's caches are flushed (rule 8).
 *
 * <p>A logged change hides an unlogged change at about the same time, because the times do not say
 * which write changed them.
 */
final class UnloggedWriteDetector {
  private static final int BEATS_BETWEEN_READINGS = 5;

  /**
   * How long flushes continue after an unlogged write, because further writes may not change the
   * times. The times are whole seconds, and MariaDB records the start of a transaction.
   */
  private static final int SETTLING_SECONDS = 2;

  private static final int MAX_PAUSE_SECONDS = 60;

  /** The questions that the detector asks of the server. */
  interface TimestampSource {
    Map<TableName, TableTimestamps> timesOf(Collection<TableName> tables) throws SQLException;

    BinlogPosition binlogEnd() throws SQLException;

    /** Returns the number of the last event that a query would see. */
    long visibleUpTo();

    /**
     * Whether a table's update time can change when no row does. On MySQL, it changes when an
     * {@code INSERT IGNORE} or an upsert hits a unique key and writes nothing.
     */
    boolean movesTimesWithoutChanges();
  }

  /**
   * A change of a table's times that no event has explained yet.
   *
   * @param visibleBefore only an event with a higher number can explain the change
   * @param end where the binlog ended just after the change was seen
   * @param isCertain whether the table was replaced, so that it has surely changed
   */
  private record UnexplainedChange(long visibleBefore, BinlogPosition end, boolean isCertain) {}

  private final TimestampSource server;
  private final boolean watchesUpdateTime;
  private final int tablesPerReading;
  private final Map<TableName, Long> lastEvents = new HashMap<>();
  private final Map<TableName, WatchedTable> watched = new HashMap<>();
  private long beats;
  private long readings;

  /**
   * Creates a detector. Without {@code watchesUpdateTime}, it detects only a recreated table.
   *
   * @param tablesPerReading if more tables than this are watched, they take turns
   */
  UnloggedWriteDetector(TimestampSource server, boolean watchesUpdateTime, int tablesPerReading) {
    this.tablesPerReading = tablesPerReading;
    this.watchesUpdateTime = watchesUpdateTime;
    this.server = server;
  }

  /**
   * Sets the tables to watch, and reads the times of the new ones now.
   *
   * @param tables maps each table to the tables whose events can explain a change to it: the table
   *     itself, and all tables whose changes may cascade into it
   */
  void watch(Map<TableName, Set<TableName>> tables) throws SQLException {
    watched.keySet().retainAll(tables.keySet());
    lastEvents.keySet().retainAll(tables.keySet());
    tables.forEach(
        (table, causes) ->
            watched.computeIfAbsent(table, any -> new WatchedTable()).causes = causes);
    read();
  }

  /**
   * Records that reading resumes at a binlog position from the given second. The binlog must then
   * explain every update time that is later than that second.
   */
  void resumeFrom(long epochSecond) throws SQLException {
    BinlogPosition end = server.binlogEnd();
    for (WatchedTable table : watched.values()) {
      if (watchesUpdateTime && table.times != null && table.times.updated() > epochSecond) {
        table.unexplained = new UnexplainedChange(0, end, /* isCertain= */ false);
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

  /**
   * Returns the tables whose caches must be flushed now. Call this at each beat, with the beat's
   * position in the binlog.
   */
  List<TableName> dueForFlush(BinlogPosition readUpTo) throws SQLException {
    if (++beats % BEATS_BETWEEN_READINGS == 0) {
      read();
    }
    List<TableName> due = new ArrayList<>();
    watched.forEach(
        (name, table) -> {
          table.resolveUnexplained(readUpTo);
          if (table.takeFlush()) {
            due.add(name);
          }
        });
    return due;
  }

  /** Reads the tables whose turn it is, and those that are new or have yet to settle. */
  private void read() throws SQLException {
    readings++;
    Set<TableName> due =
        new LinkedHashSet<>(
            Maps.filterValues(watched, table -> table.lastReading == 0 || table.settlesAt != null)
                .keySet());
    watched.entrySet().stream()
        .sorted(Comparator.comparingLong(each -> each.getValue().lastReading))
        .limit(tablesPerReading)
        .forEach(each -> due.add(each.getKey()));
    for (List<TableName> some : Lists.partition(List.copyOf(due), tablesPerReading)) {
      read(some);
    }
  }

  private void read(List<TableName> tables) throws SQLException {
    long visible = server.visibleUpTo();
    Map<TableName, TableTimestamps> times = server.timesOf(tables);
    BinlogPosition end = null;
    for (TableName name : tables) {
      WatchedTable table = requireNonNull(watched.get(name));
      table.lastReading = readings;
      TableTimestamps before = table.times;
      TableTimestamps now = times.get(name);
      if (before != null && now != null && !table.hasEventAfter(table.visibleBefore)) {
        boolean replaced =
            now.created() != before.created() || (now.updated() == 0 && before.updated() != 0);
        boolean written =
            now.updated() != before.updated() && (watchesUpdateTime || table.isCertain);
        if (replaced || (written && table.unexplained == null)) {
          end = end != null ? end : server.binlogEnd();
          table.unexplained = new UnexplainedChange(table.visibleBefore, end, replaced);
        }
      }
      // If a table is missing for a moment, keep its old times for the next comparison.
      if (now != null) {
        table.times = now;
        table.visibleBefore = visible;
      }
    }
  }

  private final class WatchedTable {
    private Set<TableName> causes = Set.of();
    private @Nullable TableTimestamps times;
    private long lastReading;

    /** The number of the last event that was visible before {@link #times} was read. */
    private long visibleBefore;

    private @Nullable UnexplainedChange unexplained;

    /**
     * The server time until which the table keeps being flushed, because further writes may not
     * have changed its times; null if no flush is owed.
     */
    private @Nullable Long settlesAt;

    private boolean isCertain;
    private long flushedAt;
    private long pauseSeconds;

    private boolean hasEventAfter(long event) {
      return causes.stream().anyMatch(table -> lastEvents.getOrDefault(table, 0L) > event);
    }

    private void resolveUnexplained(BinlogPosition readUpTo) {
      UnexplainedChange open = unexplained;
      if (open == null) {
        return;
      } else if (hasEventAfter(open.visibleBefore())) {
        unexplained = null;
      } else if (readUpTo.hasReached(open.end())) {
        unexplained = null;
        isCertain |= open.isCertain() || !server.movesTimesWithoutChanges();
        settlesAt = requireNonNull(times).now() + SETTLING_SECONDS;
      }
    }

    /**
     * Returns whether to flush now. A table that surely changed is flushed once a second until it
     * has settled. If the writes may have changed no row, each flush doubles the pause before the
     * next, so that such writes cannot make a cache useless.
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
