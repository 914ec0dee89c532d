package dev.freshet.spring;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts one cache's refused fills, and tells once of each kind that a mistake may cause. */
final class Refusals {
  private static final Logger log = LoggerFactory.getLogger(Refusals.class);

  private final String cache;
  private final Map<Refusal, LongAdder> counts = new ConcurrentHashMap<>();
  private final Set<Refusal> told = ConcurrentHashMap.newKeySet();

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
  }

  /** The explanation must hold no value. */
  void count(Refusal reason, String explanation) {
    count(reason);
    if (told.add(reason)) {
      log.warn(
          "Cache '{}' was passed by: {}. From now on this is only counted.", cache, explanation);
    }
  }
}
