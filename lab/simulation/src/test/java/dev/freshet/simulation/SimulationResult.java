package dev.freshet.simulation;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import dev.freshet.client.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** What was observed in the run of one seed. */
record SimulationResult(
    long seed, Multiset<Source> sources, Set<String> flushCauses, List<String> violations) {
  SimulationResult(long seed) {
    this(seed, EnumMultiset.create(Source.class), new TreeSet<>(), new ArrayList<>());
  }
}
