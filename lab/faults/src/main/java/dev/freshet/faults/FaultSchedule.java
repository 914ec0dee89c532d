package dev.freshet.faults;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/**
 * Chooses the faults of each round. Rounds alternate between a single fault and up to three
 * overlapping faults. The single faults go through the whole list, in random order, before any is
 * repeated.
 */
final class FaultSchedule {
  private static final int MAX_OVERLAPPING = 3;

  private final List<Fault> faults;
  private final Random random;
  private final Deque<Fault> pendingSingleFaults = new ArrayDeque<>();
  private boolean alone;

  FaultSchedule(List<Fault> faults, Random random) {
    this.faults = faults;
    this.random = random;
  }

  List<Fault> next() {
    alone = !alone;
    if (alone) {
      if (pendingSingleFaults.isEmpty()) {
        pendingSingleFaults.addAll(shuffled());
      }
      return List.of(pendingSingleFaults.remove());
    }
    List<Fault> chosen = new ArrayList<>();
    for (Fault fault : shuffled()) {
      if (chosen.size() < MAX_OVERLAPPING
          && fault.canOverlap()
          && chosen.stream()
              .allMatch(other -> Collections.disjoint(other.parts(), fault.parts()))) {
        chosen.add(fault);
      }
    }
    return chosen.isEmpty() ? next() : chosen;
  }

  private List<Fault> shuffled() {
    List<Fault> all = new ArrayList<>(faults);
    Collections.shuffle(all, random);
    return all;
  }
}
