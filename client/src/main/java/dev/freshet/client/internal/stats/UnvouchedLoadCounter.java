package dev.freshet.client.internal.stats;

import dev.freshet.client.internal.UnvouchedReason;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts one cache's unvouched values by reason, and logs each reason once. */
public final class UnvouchedLoadCounter {
  private static final Logger log = LoggerFactory.getLogger(UnvouchedLoadCounter.class);

  private final String cache;
  private final ConcurrentMap<UnvouchedReason, LongAdder> counts = new ConcurrentHashMap<>();
  private final Set<UnvouchedReason> logged = ConcurrentHashMap.newKeySet();

  public UnvouchedLoadCounter(String cache) {
    this.cache = cache;
  }

  public LongAdder count(UnvouchedReason reason) {
    return counts.computeIfAbsent(reason, same -> new LongAdder());
  }

  public void note(UnvouchedReason reason) {
    count(reason).increment();
    if (logged.add(reason)) {
      log.warn(
          "A value of cache '{}' is unvouched because {}. Such values are loaded again every"
              + " max-staleness. The counter freshet.loads.unvouched counts them from now on.",
          cache,
          reason.explanation());
    }
  }
}
