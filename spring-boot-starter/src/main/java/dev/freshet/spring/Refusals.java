package dev.freshet.spring;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts one cache's refused fills, and tells once of each mistake behind them. */
final class Refusals {
  private static final Logger log = LoggerFactory.getLogger(Refusals.class);
  private static final int MOST_TOLD = 100;

  private final String cache;
  private final Map<Refusal, LongAdder> counts = new ConcurrentHashMap<>();
  private final Set<String> told = ConcurrentHashMap.newKeySet();

  Refusals(String cache) {
    this.cache = cache;
  }

  String cache() {
    return cache;
  }

  LongAdder of(Refusal reason) {
    return counts.computeIfAbsent(reason, same -> new LongAdder());
  }

  void count(Refusal reason) {
    of(reason).increment();
    reason.advice().ifPresent(this::tell);
  }

  /** The explanation must hold no value. */
  void count(Refusal reason, String explanation) {
    count(reason);
    tell(explanation);
  }

  private void tell(String explanation) {
    if (told.size() < MOST_TOLD && told.add(explanation)) {
      log.warn(
          "Cache '{}' was bypassed: {}. From now on this is only counted.", cache, explanation);
    }
  }
}
