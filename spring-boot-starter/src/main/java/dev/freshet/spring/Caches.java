package dev.freshet.spring;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.SettingsException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.support.NoOpCache;

/** The declared caches that the application loads, as Spring sees them. */
final class Caches implements CacheManager {
  private static final Logger log = LoggerFactory.getLogger(Caches.class);
  private static final int MOST_NAMES_TOLD = 1_000;

  private final Map<String, SpringCache> caches = new LinkedHashMap<>();
  private final Set<String> undeclared = ConcurrentHashMap.newKeySet();

  Caches(Freshet freshet, Calls calls, Codec<Object> codec) {
    for (String name : freshet.cacheNames()) {
      try {
        FreshCache<Visit, byte[]> cache =
            freshet.cache(name, Visit.class, Codec.bytes()).loadWith(Visit::lend);
        caches.put(name, new SpringCache(cache, calls, codec));
      } catch (SettingsException holdsRows) {
        log.debug("Annotations cannot use cache '{}', which has a table or a query", name);
      }
    }
  }

  /** A cache that is not declared must not fail the methods that name it. */
  @Override
  public Cache getCache(String name) {
    Cache cache = caches.get(name);
    if (cache != null) {
      return cache;
    }
    if (undeclared.size() < MOST_NAMES_TOLD && undeclared.add(name)) {
      log.warn(
          "Nothing is cached under '{}'. Declare it in Freshet's settings with `key` and"
              + " `depends-on`, and without `table` or `query`.",
          name.replaceAll("\\p{Cntrl}", "?"));
    }
    return new NoOpCache(name);
  }

  @Override
  public Collection<String> getCacheNames() {
    return List.copyOf(caches.keySet());
  }

  List<Refusals> refusals() {
    return caches.values().stream().map(SpringCache::refusals).toList();
  }
}
