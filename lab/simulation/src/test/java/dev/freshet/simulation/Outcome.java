package dev.freshet.simulation;

import java.util.TreeSet;
import java.util.Set;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import dev.freshet.client.Source;
import java.util.ArrayList;
import java.util.List;

/** What came of some schedules. */
record Outcome(Multiset<Source> sources, Set<String> flushCauses, List<String> violations) {
  Outcome() {
    this(EnumMultiset.create(Source.class), new TreeSet<>(), new ArrayList<>());
  }
}
