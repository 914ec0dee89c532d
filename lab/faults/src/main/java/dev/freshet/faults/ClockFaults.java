package dev.freshet.faults;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Faults that skew one application's wall clock. All other processes keep the machine's clock. */
final class ClockFaults {
  private ClockFaults() {}

  static List<Fault> all() {
    return List.of(
        withinAllowedSkew("clock-ahead", ItemTable.SKEW.toMillis()),
        withinAllowedSkew("clock-behind", -ItemTable.SKEW.toMillis()),
        // The promises do not cover so large a skew, so this fault runs alone, and the client must
        // report it.
        new Fault(
            "clock-far-behind",
            EnumSet.allOf(Fault.Part.class),
            (environment, random) -> {
              int application = random.nextInt(SharedCounters.APPLICATIONS);
              environment.counters.set(
                  SharedCounters.Cell.CLOCK_AHEAD_MILLIS,
                  application,
                  -Waits.FAULT_DURATION.toMillis());
              Waits.until(
                  "the clock is reported",
                  () ->
                      environment.counters.get(SharedCounters.Cell.CLOCK_REPORTED, application)
                          == 1);
              Waits.sleep(Waits.FAULT_DURATION);
              environment.counters.set(SharedCounters.Cell.CLOCK_AHEAD_MILLIS, application, 0);
              return Fault.NO_REPAIR;
            }));
  }

  /**
   * Returns a fault that skews a clock by as much as {@code clock-skew} allows. The clock stays
   * wrong until Freshet has recovered from the round's other faults.
   */
  private static Fault withinAllowedSkew(String name, long aheadMillis) {
    return new Fault(
        name,
        Set.of(Fault.Part.APPLICATION),
        (environment, random) -> {
          int application = random.nextInt(SharedCounters.APPLICATIONS);
          environment.counters.set(
              SharedCounters.Cell.CLOCK_AHEAD_MILLIS, application, aheadMillis);
          Waits.sleep(Waits.FAULT_DURATION);
          return () ->
              environment.counters.set(SharedCounters.Cell.CLOCK_AHEAD_MILLIS, application, 0);
        });
  }
}
