package dev.freshet.spring.internal.config;

import dev.freshet.spring.internal.NoOpCacheFallback;
import dev.freshet.spring.internal.OptionalLibraries;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/**
 * The primary manager while Freshet is switched off. An application that has moved to Freshet no
 * longer evicts or expires its entries itself, and nothing has updated its former cache since the
 * move. So a cache of the former manager is used only if its entries are known to expire or be
 * evicted. Any other name gets a cache that stores nothing.
 */
public final class ExpiringOnlyCacheManager implements CacheManager {
  private static final Logger log = LoggerFactory.getLogger(ExpiringOnlyCacheManager.class);

  private final Supplier<Optional<CacheManager>> former;
  private final Supplier<List<String>> evictedPrefixes;
  private final NoOpCacheFallback nonExpiringNames =
      new NoOpCacheFallback(
          log,
          "freshet.enabled is false, and no other cache of that name is known to expire its"
              + " entries.");

  /**
   * {@code evictedPrefixes} supplies the literal text that each {@code evict} rule's keys begin
   * with.
   */
  public ExpiringOnlyCacheManager(
      Supplier<Optional<CacheManager>> former, Supplier<List<String>> evictedPrefixes) {
    this.former = former;
    this.evictedPrefixes = evictedPrefixes;
  }

  @Override
  public Cache getCache(String name) {
    Cache cache = former.get().map(manager -> manager.getCache(name)).orElse(null);
    return cache != null && expiresEntries(cache) ? cache : nonExpiringNames.cacheFor(name);
  }

  /** The former manager lists its own caches, which must not be reported twice. */
  @Override
  public Collection<String> getCacheNames() {
    return List.of();
  }

  private boolean expiresEntries(Cache cache) {
    if (cache.getNativeCache() instanceof com.github.benmanes.caffeine.cache.Cache<?, ?> caffeine) {
      return caffeine.policy().expireAfterWrite().isPresent();
    }
    return OptionalLibraries.SPRING_DATA_REDIS
        && SpringDataRedisSetup.expiresEntries(
            DisplacedCacheManagers.undecorated(cache), evictedPrefixes.get());
  }
}
