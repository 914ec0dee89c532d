package dev.freshet.client.internal.stats;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts what one cache's loads were seen to do, and logs each kind of trouble once for each table.
 * Loading threads call it.
 */
public final class FindingCounter {
  private static final Logger log = LoggerFactory.getLogger(FindingCounter.class);

  /** Past this many distinct findings, further ones are counted without their table and column. */
  private static final int MAX_FINDINGS = 200;

  private final String cache;
  private final Map<FindingKind, LongAdder> keysByKind = new EnumMap<>(FindingKind.class);
  private final ConcurrentMap<LoadFinding, LongAdder> keysByFinding = new ConcurrentHashMap<>();

  public FindingCounter(String cache) {
    this.cache = cache;
    EnumSet.allOf(FindingKind.class).forEach(kind -> keysByKind.put(kind, new LongAdder()));
  }

  /** Returns the number of loaded keys that had a finding of this kind. */
  public LongAdder count(FindingKind kind) {
    return requireNonNull(keysByKind.get(kind));
  }

  /** Returns a live view of the number of loaded keys that had each finding. */
  public Map<LoadFinding, LongAdder> counts() {
    return Collections.unmodifiableMap(keysByFinding);
  }

  /** Counts the findings of one key's load. */
  public void note(Set<LoadFinding> findings) {
    findings.stream().map(LoadFinding::kind).distinct().forEach(kind -> count(kind).increment());
    for (LoadFinding finding : findings) {
      boolean fits = keysByFinding.size() < MAX_FINDINGS || keysByFinding.containsKey(finding);
      keysByFinding
          .computeIfAbsent(fits ? finding : LoadFinding.of(finding.kind()), this::firstSeen)
          .increment();
    }
  }

  private LongAdder firstSeen(LoadFinding finding) {
    FindingKind kind = finding.kind();
    String consequence =
        switch (kind.effect()) {
          case UNVOUCHED -> "is unvouched, and so is loaded again every max-staleness";
          case UNSHARED -> "is not stored";
          case MISDECLARED -> "is not covered by the cache's declaration";
          case INVALIDATES, COUNT -> null;
        };
    // A late stamp is expected at the first load of a key in a snapshot.
    if (consequence != null && kind != FindingKind.LATE_STAMP) {
      log.warn("A value of cache '{}' {}: {}. {}", cache, consequence, finding.text(), kind.fix());
    }
    return new LongAdder();
  }
}
