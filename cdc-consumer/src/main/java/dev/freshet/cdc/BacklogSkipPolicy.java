package dev.freshet.cdc;

import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a run gives its backlog up. What went wrong at one checkpoint is forgotten once
 * there is another, whichever cdc-consumer wrote it.
 */
final class BacklogSkipPolicy {
  private static final Logger log = LoggerFactory.getLogger(BacklogSkipPolicy.class);
  private static final int MOST_UNREADABLE_RUNS = 3;

  private Optional<String> stuckAt = Optional.empty();
  private int unreadableRuns;
  private boolean overdue;
  private boolean skips;

  /**
   * Call it as a run begins. A skip stays due until a run has come past the checkpoint.
   *
   * @param beat of the checkpoint
   */
  boolean skipsFrom(Optional<String> beat) {
    if (!beat.equals(stuckAt)) {
      stuckAt = beat;
      unreadableRuns = 0;
      skips = false;
    }
    if (unreadableRuns == MOST_UNREADABLE_RUNS) {
      log.warn(
          "The log could not be read {} times in a row; skipping to its end, with a flush. `freshet"
              + " check` may name the cause.",
          unreadableRuns);
    }
    skips |= overdue || unreadableRuns >= MOST_UNREADABLE_RUNS;
    overdue = false;
    return skips;
  }

  void noteUnreadableRun() {
    unreadableRuns++;
  }

  void noteOverdueRun() {
    overdue = true;
  }

  /** That one judges the lag for itself. */
  void noteAnotherLeader() {
    overdue = false;
  }
}
