package dev.freshet.spring.internal;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts one cache's refused fills by reason, and logs each distinct explanation once. */
public final class FillRefusalCounter {
  private static final Logger log = LoggerFactory.getLogger(FillRefusalCounter.class);
  private static final int MAX_LOGGED_EXPLANATIONS = 100;

  private final String cache;
  private final Map<FillRefusal, LongAdder> counts = new ConcurrentHashMap<>();
  private final Set<String> logged = ConcurrentHashMap.newKeySet();

  public FillRefusalCounter(String cache) {
    this.cache = cache;
  }

  public String cache() {
    return cache;
  }

  public LongAdder of(FillRefusal reason) {
    return counts.computeIfAbsent(reason, same -> new LongAdder());
  }

  public boolean hasCounted(FillRefusal reason) {
    return of(reason).sum() > 0;
  }

  public void count(FillRefusal reason) {
    of(reason).increment();
    reason.advice().ifPresent(this::logOnce);
  }

  /** Counts a refusal, and logs its explanation once. The explanation must hold no key or value. */
  public void count(FillRefusal reason, String explanation) {
    count(reason);
    logOnce(explanation);
  }

  private void logOnce(String explanation) {
    if (logged.size() < MAX_LOGGED_EXPLANATIONS && logged.add(explanation)) {
      log.warn(
          "Cache '{}' was bypassed: {}. From now on this is only counted.", cache, explanation);
    }
  }
}
