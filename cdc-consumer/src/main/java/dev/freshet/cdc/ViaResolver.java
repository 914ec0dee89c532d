package dev.freshet.cdc;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.freshet.cdc.database.DatabaseSnapshot;
import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.cdc.database.LogEvent.BeatSeen;
import dev.freshet.cdc.database.LogEvent.Cell;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs the {@code via} queries that changed rows call for, and holds beats back until their answers
 * are complete (rule 2).
 *
 * <p>A query sees later commits than the change that caused it. If one of them removed a link, the
 * query misses a key, and only that later commit invalidates it. So queries run in rounds, each in
 * one snapshot. A round ends at the first beat that was issued after its snapshot was taken: by
 * then the log has shown every commit in the snapshot, and each has been followed through that same
 * snapshot, which closes a chain of any length. A change that the snapshot does not see waits for
 * the next round, and so does every beat behind it. One that it may or may not see is followed in
 * both.
 */
final class ViaResolver {
  private static final int MOST_ROWS_PER_QUERY = 1_000;
  private static final int MOST_WAITING = 100_000;

  interface SnapshotOpener {
    DatabaseSnapshot take() throws SQLException;
  }

  /** Which keys a changed row leads to. */
  record ViaLookup(CacheRoute target, List<Cell> cells, long transaction) {}

  private final SnapshotOpener snapshots;
  private final BeatTextCodec beats;
  private final List<ViaLookup> waiting = new ArrayList<>();

  /** What failed in this round, and why. It is not run again, so it holds the others up once. */
  private final Map<CacheRoute, String> failed = new HashMap<>();

  /** Null between rounds. */
  private @Nullable DatabaseSnapshot snapshot;

  private long beatsBeforeSnapshot;

  /** The last beat that nothing in {@link #waiting} precedes. */
  private @Nullable BeatSeen complete;

  ViaResolver(SnapshotOpener snapshots, BeatTextCodec beats) {
    this.snapshots = snapshots;
    this.beats = beats;
  }

  /** Answers, among these changes, those of their questions that need not wait. */
  void answer(PendingInvalidations changes) throws SQLException {
    List<ViaLookup> asked = changes.takeQuestions();
    if (asked.isEmpty()) {
      return;
    }
    DatabaseSnapshot current = snapshot != null ? snapshot : beginRound();
    SetMultimap<CacheRoute, List<Cell>> due = LinkedHashMultimap.create();
    for (ViaLookup question : asked) {
      DatabaseSnapshot.CommitVisibility sight = current.sees(question.transaction);
      if (sight != DatabaseSnapshot.CommitVisibility.NOT) {
        due.put(question.target, question.cells);
      }
      if (sight == DatabaseSnapshot.CommitVisibility.SURELY) {
        continue;
      }
      if (waiting.size() < MOST_WAITING) {
        waiting.add(question);
      } else {
        question.target.flush(changes, "changed faster than its `via` query can follow");
      }
    }
    due.asMap()
        .forEach(
            (target, rows) ->
                Iterables.partition(rows, MOST_ROWS_PER_QUERY)
                    .forEach(some -> run(current, target, some, changes)));
  }

  /** Takes a beat of this run, and returns the one that may be published after these changes. */
  Optional<BeatSeen> pass(BeatSeen beat, PendingInvalidations changes) throws SQLException {
    answer(changes);
    if (snapshot == null) {
      return Optional.of(beat);
    }
    complete = waiting.isEmpty() ? beat : complete;
    if (beats.numberOf(beat.text()) <= beatsBeforeSnapshot) {
      return Optional.empty();
    }
    Optional<BeatSeen> released = Optional.ofNullable(complete);
    snapshot.close();
    snapshot = null;
    failed.clear();
    complete = waiting.isEmpty() ? null : beat;
    // They have passed the gate, so the next snapshot sees them all.
    waiting.forEach(changes::ask);
    waiting.clear();
    answer(changes);
    return released;
  }

  private DatabaseSnapshot beginRound() throws SQLException {
    snapshot = snapshots.take();
    beatsBeforeSnapshot = beats.issued();
    return snapshot;
  }

  private void run(
      DatabaseSnapshot current,
      CacheRoute target,
      List<List<Cell>> rows,
      PendingInvalidations changes) {
    InvalidationPlan.ViaRoute via = (InvalidationPlan.ViaRoute) target.route().way();
    if (!failed.containsKey(target)) {
      try {
        List<List<Cell>> keys = current.keys(via, rows);
        if (keys.size() <= via.mostKeys()) {
          keys.forEach(key -> target.invalidate(changes, key));
          return;
        }
        failed.put(target, "gave more than max-keys (" + via.mostKeys() + ")");
      } catch (SQLException e) {
        // Its message may quote a row.
        failed.put(target, "failed with SQLSTATE " + e.getSQLState());
      }
    }
    target.flush(changes, "changed, and its `via` query " + failed.get(target));
  }
}
