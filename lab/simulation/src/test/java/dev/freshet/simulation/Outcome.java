package dev.freshet.simulation;

import java.util.Set;
import com.google.common.collect.EnumMultiset;
import dev.freshet.client.Source;
import java.util.TreeSet;
import java.util.ArrayList;
import java.util.List;
import com.google.common.collect.Multiset;

/** What came of one schedule. */
record Outcome(long seed, Multiset<Source> sources, Set<String> flushCauses, List<String> violations) {
  Outcome(long seed) {
    this(seed, EnumMultiset.create(Source.class), new TreeSet<>(), new ArrayList<>());
  }
}
