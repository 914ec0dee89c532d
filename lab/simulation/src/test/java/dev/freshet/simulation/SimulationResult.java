package dev.freshet.simulation;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.freshet.client.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * What was observed in the run of one seed.
 *
 * @param reads the name of the cache, for each read
 * @param vouchedHits the same, for each hit whose as-of a mark had moved past the start of its load
 */
record SimulationResult(
    long seed,
    Multiset<Source> sources,
    Multiset<String> reads,
    Multiset<String> vouchedHits,
    Set<String> flushCauses,
    List<String> violations) {
  SimulationResult(long seed) {
    this(
        seed,
        EnumMultiset.create(Source.class),
        TreeMultiset.create(),
        TreeMultiset.create(),
        new TreeSet<>(),
        new ArrayList<>());
  }

  void add(SimulationResult other) {
    sources.addAll(other.sources);
    reads.addAll(other.reads);
    vouchedHits.addAll(other.vouchedHits);
    flushCauses.addAll(other.flushCauses);
  }
}
