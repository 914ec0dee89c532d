package dev.freshet.faults;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Faults of one application's wall clock. All other processes keep the machine's. */
final class ClockFaults {
  private ClockFaults() {}

  static List<Fault> all() {
    return List.of(
        atTheEdge("clock-ahead", Items.SKEW.toMillis()),
        atTheEdge("clock-behind", -Items.SKEW.toMillis()),
        // The promises do not cover this, so it strikes alone, and must be reported.
        new Fault(
            "clock-far-behind",
            EnumSet.allOf(Fault.Part.class),
            (stage, random) -> {
              int application = random.nextInt(Board.APPLICATIONS);
              stage.board.set(Board.Cell.CLOCK_AHEAD_MILLIS, application, -Waiting.HOLD.toMillis());
              Waiting.until(
                  "the clock is reported",
                  () -> stage.board.get(Board.Cell.CLOCK_REPORTED, application) == 1);
              Waiting.rest(Waiting.HOLD);
              stage.board.set(Board.Cell.CLOCK_AHEAD_MILLIS, application, 0);
              return Fault.OVER;
            }));
  }

  /** The clock stays wrong until Freshet has recovered from whatever else struck. */
  private static Fault atTheEdge(String name, long aheadMillis) {
    return new Fault(
        name,
        Set.of(Fault.Part.APPLICATION),
        (stage, random) -> {
          int application = random.nextInt(Board.APPLICATIONS);
          stage.board.set(Board.Cell.CLOCK_AHEAD_MILLIS, application, aheadMillis);
          Waiting.rest(Waiting.HOLD);
          return () -> stage.board.set(Board.Cell.CLOCK_AHEAD_MILLIS, application, 0);
        });
  }
}
