package dev.freshet.cdc.postgres;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import dev.freshet.cdc.postgres.catalog.ListedRelation;
import dev.freshet.core.Exceptions;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds watched tables to the publication and removes unneeded ones, a few at each beat, on the log
 * handler thread.
 *
 * <p>Nobody asked for these tables by name, so the publisher stays out of a migration's way. It
 * leaves a table alone until a second has passed without DDL on it. It never waits for a lock: a
 * waiting statement would cancel autovacuum, and could deadlock with CREATE INDEX CONCURRENTLY.
 */
final class WatchedTablePublisher {
  private static final Logger log = LoggerFactory.getLogger(WatchedTablePublisher.class);
  private static final int MAX_TABLES_PER_TRANSACTION = 50;
  private static final int QUIET_BEATS = 10;
  private static final int BEATS_AFTER_REFUSAL = 300;

  /** A table to add or to remove. DDL on the table makes it another change. */
  private record MemberChange(ListedRelation table, boolean adds) {}

  private final PostgresPublication publication;
  private final Map<MemberChange, Long> dueAt = new LinkedHashMap<>();
  private final Set<MemberChange> failed = new HashSet<>();
  private final Set<MemberChange> reported = new HashSet<>();
  private long beats;

  WatchedTablePublisher(PostgresPublication publication) {
    this.publication = publication;
  }

  /** Sets the work that remains. The work of a run's first beat is due at once. */
  void schedule(Collection<ListedRelation> toAdd, Collection<ListedRelation> toRemove) {
    Set<MemberChange> changes = new LinkedHashSet<>();
    toAdd.forEach(table -> changes.add(new MemberChange(table, true)));
    toRemove.forEach(table -> changes.add(new MemberChange(table, false)));
    dueAt.keySet().retainAll(changes);
    failed.retainAll(changes);
    reported.retainAll(changes);
    changes.forEach(change -> dueAt.putIfAbsent(change, beats == 0 ? 0 : beats + QUIET_BEATS));
  }

  /**
   * Works until the time is used up, and returns whether the publication has changed. Call this at
   * each beat.
   */
  boolean runDue(Duration budget) throws SQLException {
    beats++;
    Stopwatch spent = Stopwatch.createStarted();
    int remaining = dueAt.size();
    while (spent.elapsed().compareTo(budget) < 0) {
      List<MemberChange> batch = nextBatch();
      if (batch.isEmpty()) {
        break;
      }
      run(batch);
    }
    return dueAt.size() < remaining;
  }

  /**
   * The changes of a batch that failed are tried one by one, so that a locked table delays no
   * other.
   */
  private List<MemberChange> nextBatch() {
    Set<MemberChange> due = Maps.filterValues(dueAt, beat -> beat <= beats).keySet();
    List<MemberChange> untried =
        due.stream()
            .filter(change -> !failed.contains(change))
            .limit(MAX_TABLES_PER_TRANSACTION)
            .toList();
    return untried.isEmpty() ? due.stream().limit(1).toList() : untried;
  }

  private void run(List<MemberChange> batch) throws SQLException {
    List<ListedRelation> added =
        batch.stream().filter(MemberChange::adds).map(MemberChange::table).toList();
    List<ListedRelation> removed =
        batch.stream().filter(change -> !change.adds()).map(MemberChange::table).toList();
    PostgresPublication.PublicationStep step = publication.stepToChange(added, removed);
    try {
      publication.runStep(step, PostgresPublication.NO_WAIT);
      batch.forEach(dueAt::remove);
    } catch (SQLException e) {
      if (publication.sql().connection().isClosed()) {
        throw e;
      }
      failed.addAll(batch);
      if (batch.size() == 1) {
        postpone(batch.get(0), step, e);
      }
    }
  }

  private void postpone(
      MemberChange change, PostgresPublication.PublicationStep step, SQLException failure) {
    boolean locked = PostgresPublication.isLockTimeout(failure);
    dueAt.remove(change);
    dueAt.put(change, beats + (locked ? QUIET_BEATS : BEATS_AFTER_REFUSAL));
    if (reported.add(change)) {
      log.warn(
          "Freshet will keep trying `{}` for `watch`: {}",
          step.statement(),
          locked ? "the table is locked" : Exceptions.describe(failure));
    }
  }
}
