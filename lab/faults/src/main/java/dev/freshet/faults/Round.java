package dev.freshet.faults;

import java.time.Duration;
import java.util.List;
import static java.util.stream.Collectors.joining;

/**
 * Some faults that overlapped, or none, until all was repaired and swept.
 *
 * @param recovery from the end of the last fault until every mark had passed that time
 */
record Round(List<Fault> faults, long start, Duration recovery, Duration longestLag) {
  boolean strikes(Fault.Part part) {
    return faults.stream().anyMatch(fault -> fault.parts().contains(part));
  }

  String name() {
    return faults.isEmpty() ? "none" : faults.stream().map(Fault::name).collect(joining(" + "));
  }
}
