package dev.freshet.client.internal.stats;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.FindingKind.FindingEffect;
import dev.freshet.core.watch.LoadFinding;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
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
  private final ConcurrentMap<LoadFinding, LongAdder> keysByTable = new ConcurrentHashMap<>();
  private final List<BiConsumer<LoadFinding, LongAdder>> tableObservers = new ArrayList<>();
  private final LongAdder loadedKeys = new LongAdder();
  private final LongAdder unvouchedKeys = new LongAdder();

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

  long loadedKeys() {
    return loadedKeys.sum();
  }

  /** Leaves out keys that had only a late stamp, since their next load is vouched for. */
  long unvouchedKeys() {
    return unvouchedKeys.sum();
  }

  /**
   * Shows the observer a counter for each table that is misdeclared or has invalidated entries, now
   * and whenever another appears. Each finding that it gets has no detail.
   */
  public synchronized void forEachTable(BiConsumer<LoadFinding, LongAdder> observer) {
    tableObservers.add(observer);
    keysByTable.forEach(observer);
  }

  /** Counts the findings of one key's load. */
  public void note(Set<LoadFinding> findings) {
    loadedKeys.increment();
    if (findings.stream()
        .map(LoadFinding::kind)
        .anyMatch(kind -> kind.preventsVouching() && kind != FindingKind.LATE_STAMP)) {
      unvouchedKeys.increment();
    }
    Set<LoadFinding> tables = new HashSet<>();
    findings.stream().map(LoadFinding::kind).distinct().forEach(kind -> count(kind).increment());
    for (LoadFinding finding : findings) {
      boolean fits = keysByFinding.size() < MAX_FINDINGS || keysByFinding.containsKey(finding);
      LoadFinding counted = fits ? finding : LoadFinding.of(finding.kind());
      keysByFinding.computeIfAbsent(counted, this::firstSeen).increment();
      FindingEffect effect = counted.kind().effect();
      if (effect == FindingEffect.MISDECLARED || effect == FindingEffect.COUNT) {
        tables.add(new LoadFinding(counted.kind(), counted.subject(), ""));
      }
    }
    for (LoadFinding table : tables) {
      LongAdder keys = keysByTable.get(table);
      (keys == null ? addTable(table) : keys).increment();
    }
  }

  private synchronized LongAdder addTable(LoadFinding table) {
    LongAdder added = new LongAdder();
    LongAdder earlier = keysByTable.putIfAbsent(table, added);
    if (earlier != null) {
      return earlier;
    }
    for (BiConsumer<LoadFinding, LongAdder> observer : tableObservers) {
      try {
        observer.accept(table, added);
      } catch (RuntimeException e) {
        // A metrics registry is the application's code, and must not fail a load.
        log.warn("Cannot register a meter of cache '{}'", cache, e);
      }
    }
    return added;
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
