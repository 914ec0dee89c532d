package dev.freshet.cdc.postgres;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Splitter;
import dev.freshet.cdc.database.SqlConnection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells from two snapshots whether any transaction but Freshet's beats has ended between them. If
 * none has, there was no DDL, so an idle database is spared the scans of its catalog.
 */
final class ForeignCommitDetector {
  private final SqlConnection sql;
  private final BeatTransactionLog beats;
  private @Nullable String lastSnapshot;

  ForeignCommitDetector(SqlConnection sql, BeatTransactionLog beats) {
    this.sql = sql;
    this.beats = beats;
  }

  /** Call this before reading the catalog. The first call returns true. */
  boolean anySinceLastCall() throws SQLException {
    String before = lastSnapshot;
    lastSnapshot = sql.text("select pg_current_snapshot()");
    return before == null || anyBetween(before, lastSnapshot, beats);
  }

  /** A snapshot's text is {@code oldest:first unfinished:running,running}. */
  static boolean anyBetween(String before, String after, BeatTransactionLog beats) {
    List<String> from = Splitter.on(':').splitToList(before);
    List<String> to = Splitter.on(':').splitToList(after);
    long start = Long.parseLong(from.get(1));
    long end = Long.parseLong(to.get(1));
    if (end - start > BeatTransactionLog.CAPACITY) {
      return true;
    }
    Set<Long> stillRunning = idsIn(to.get(2)).boxed().collect(toSet());
    return LongStream.concat(idsIn(from.get(2)), LongStream.range(start, end))
        .anyMatch(id -> !stillRunning.contains(id) && !beats.contains(id));
  }

  private static LongStream idsIn(String list) {
    return Splitter.on(',').omitEmptyStrings().splitToStream(list).mapToLong(Long::parseLong);
  }
}
