package dev.freshet.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.SettingsException;
import dev.freshet.spring.internal.FillRefusalCounter;
import dev.freshet.spring.internal.NoOpCacheFallback;
import dev.freshet.spring.internal.call.SharedCacheServices;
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

/**
 * Spring's {@link CacheManager} for the declared caches that have no {@code table} or {@code
 * query}. Annotated methods load those caches.
 */
public final class FreshetCacheManager implements CacheManager, SmartInitializingSingleton {
  public static final String BEAN_NAME = "freshetCacheManager";

  private static final Logger log = LoggerFactory.getLogger(FreshetCacheManager.class);

  private final Map<String, SpringCacheAdapter> caches = new LinkedHashMap<>();
  private final NoOpCacheFallback undeclared =
      new NoOpCacheFallback(
          log,
          "Declare it in Freshet's settings with `key` and `depends-on`, and without `table` or"
              + " `query`.");

  private final Supplier<Map<String, CacheCodecAndScope>> setups;
  private final boolean switchedOff;

  private FreshetCacheManager(
      Function<Set<String>, Map<String, CacheCodecAndScope>> setUp, boolean switchedOff) {
    // The beans that decide a setup may themselves depend on this manager, so they are asked
    // lazily.
    this.setups = SingletonSupplier.of(() -> setUp.apply(caches.keySet()));
    this.switchedOff = switchedOff;
  }

  /** Returns a manager that caches nothing. */
  public static FreshetCacheManager none() {
    return new FreshetCacheManager(names -> Map.of(), /* switchedOff= */ true);
  }

  public static FreshetCacheManager of(
      Freshet freshet,
      SharedCacheServices context,
      Function<Set<String>, Map<String, CacheCodecAndScope>> setUp) {
    FreshetCacheManager manager = new FreshetCacheManager(setUp, /* switchedOff= */ false);
    for (String name : freshet.cacheNames()) {
      try {
        FreshCache<List<Object>, byte[]> cache = open(freshet, name);
        manager.caches.put(
            name, new SpringCacheAdapter(cache, context, () -> manager.setupOf(name)));
      } catch (SettingsException holdsRows) {
        log.debug("Annotations cannot use cache '{}', which has a table or a query", name);
      }
    }
    return manager;
  }

  /**
   * Resolves the setups now, so that a setup that Freshet cannot honour keeps the application from
   * starting.
   */
  @Override
  public void afterSingletonsInstantiated() {
    var unused = setups.get();
  }

  /**
   * An undeclared name gets a cache that stores nothing, so that the methods that use the name
   * still work.
   */
  @Override
  public Cache getCache(String name) {
    SpringCacheAdapter cache = caches.get(name);
    if (cache != null) {
      return cache.forCaller();
    }
    return switchedOff ? new NoOpCache(name) : undeclared.cacheFor(name);
  }

  @Override
  public Collection<String> getCacheNames() {
    return List.copyOf(caches.keySet());
  }

  private CacheCodecAndScope setupOf(String name) {
    return requireNonNull(setups.get().get(name));
  }

  public List<FillRefusalCounter> refusals() {
    return caches.values().stream().map(SpringCacheAdapter::refusals).toList();
  }

  /** The annotated methods do all the loading, so the cache's own loader is never called. */
  private static FreshCache<List<Object>, byte[]> open(Freshet freshet, String name) {
    @SuppressWarnings("unchecked") // There is no class literal for a generic type.
    Class<List<Object>> keyType = (Class<List<Object>>) (Class<?>) List.class;
    return freshet
        .cache(name, keyType, Codec.bytes())
        .loadWith(
            key -> {
              throw new UnsupportedOperationException(
                  "Only an annotated method can load this cache");
            });
  }
}
