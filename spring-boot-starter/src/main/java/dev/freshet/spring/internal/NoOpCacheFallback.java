package dev.freshet.spring.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.springframework.cache.Cache;
import org.springframework.cache.support.NoOpCache;

/** Stands in for the caches that a manager does not serve, and logs each such name once. */
public final class NoOpCacheFallback {
  private static final int MAX_LOGGED_NAMES = 1_000;

  private final Logger log;
  private final String explanation;
  private final Set<String> logged = ConcurrentHashMap.newKeySet();

  public NoOpCacheFallback(Logger log, String explanation) {
    this.log = log;
    this.explanation = explanation;
  }

  public Cache cacheFor(String name) {
    if (logged.size() < MAX_LOGGED_NAMES && logged.add(name)) {
      log.warn("Nothing is cached under '{}'. {}", name.replaceAll("\\p{Cntrl}", "?"), explanation);
    }
    return new NoOpCache(name);
  }
}
