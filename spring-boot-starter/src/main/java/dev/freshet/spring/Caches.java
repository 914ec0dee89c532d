package dev.freshet.spring;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.SettingsException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.support.NoOpCache;
import org.springframework.util.function.SingletonSupplier;

/** The declared caches that the application loads, as Spring sees them. */
final class Caches implements CacheManager, SmartInitializingSingleton {
  static final String BEAN_NAME = "freshetCacheManager";

  private static final Logger log = LoggerFactory.getLogger(Caches.class);

  private final Map<String, SpringCache> caches = new LinkedHashMap<>();
  private final UncachedNames undeclared =
      new UncachedNames(
          log,
          "Declare it in Freshet's settings with `key` and `depends-on`, and without `table` or"
              + " `query`.");

  private final Supplier<Map<String, CacheSetup>> setups;
  private final boolean switchedOff;

  private Caches(Function<Set<String>, Map<String, CacheSetup>> setUp, boolean switchedOff) {
    // The beans that decide a setup may themselves depend on this one, so they are asked late.
    this.setups = SingletonSupplier.of(() -> setUp.apply(caches.keySet()));
    this.switchedOff = switchedOff;
  }

  /** Returns a manager that caches nothing. */
  static Caches none() {
    return new Caches(names -> Map.of(), /* switchedOff= */ true);
  }

  static Caches of(
      Freshet freshet, LoadContext context, Function<Set<String>, Map<String, CacheSetup>> setUp) {
    Caches manager = new Caches(setUp, /* switchedOff= */ false);
    for (String name : freshet.cacheNames()) {
      try {
        FreshCache<Visit, byte[]> cache =
            freshet.cache(name, Visit.class, Codec.bytes()).loadWith(Visit::lend);
        manager.caches.put(name, new SpringCache(cache, context, () -> manager.setupOf(name)));
      } catch (SettingsException holdsRows) {
        log.debug("Annotations cannot use cache '{}', which has a table or a query", name);
      }
    }
    return manager;
  }

  /** A setup that Freshet cannot honour must keep the application from starting. */
  @Override
  public void afterSingletonsInstantiated() {
    var unused = setups.get();
  }

  /** A cache that is not declared must not fail the methods that name it. */
  @Override
  public Cache getCache(String name) {
    SpringCache cache = caches.get(name);
    if (cache != null) {
      return cache.forCaller();
    }
    return switchedOff ? new NoOpCache(name) : undeclared.cacheFor(name);
  }

  @Override
  public Collection<String> getCacheNames() {
    return List.copyOf(caches.keySet());
  }

  private CacheSetup setupOf(String name) {
    return requireNonNull(setups.get().get(name));
  }

  List<Refusals> refusals() {
    return caches.values().stream().map(SpringCache::refusals).toList();
  }
}
