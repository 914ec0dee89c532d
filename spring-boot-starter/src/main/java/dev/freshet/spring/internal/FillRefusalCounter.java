package dev.freshet.spring.internal;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts one cache's refused fills by reason, and logs each distinct explanation once. */
public final class FillRefusalCounter {
  private static final Logger log = LoggerFactory.getLogger(FillRefusalCounter.class);
  private static final int MAX_LOGGED_EXPLANATIONS = 100;

  /**
   * After this many refusals with no hit or fill between them, the cache is reported as useless.
   */
  private static final int MAX_IN_A_ROW = 100;

  /** These say nothing about whether another call of the method could fill. */
  private static final Set<FillRefusal> INCIDENTAL =
      Set.of(FillRefusal.WRITTEN, FillRefusal.NESTED, FillRefusal.NO_VALUE, FillRefusal.UNSHARED);

  private final String cache;
  private final Map<FillRefusal, LongAdder> counts = new ConcurrentHashMap<>();
  private final Set<String> logged = ConcurrentHashMap.newKeySet();
  private final AtomicInteger inARow = new AtomicInteger();
  private volatile FillRefusal lastReason = FillRefusal.NO_VALUE;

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
    if (!INCIDENTAL.contains(reason)) {
      lastReason = reason;
      if (inARow.get() < MAX_IN_A_ROW
          && inARow.incrementAndGet() == MAX_IN_A_ROW
          && logged.add("no fills for " + reason)) {
        problem().ifPresent(problem -> log.warn("{}", problem));
      }
    }
  }

  /** Records a hit or a fill. */
  public void noteUse() {
    if (inARow.get() != 0) {
      inARow.set(0);
    }
  }

  /** Says so if the cache's latest calls have all run their method and stored nothing. */
  public Optional<String> problem() {
    return inARow.get() < MAX_IN_A_ROW
        ? Optional.empty()
        : Optional.of(
            "Cache '%s' stores nothing: %d fills in a row were refused, with no hit between them. The latest reason was `%s`."
                .formatted(cache, MAX_IN_A_ROW, lastReason.name().toLowerCase(Locale.ROOT)));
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
