package dev.freshet.benchmarks.peers;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;

/** Caffeine alone, with no Redis and no invalidation: the upper limit for a near cache's speed. */
final class CaffeineReader implements PeerReader {
  private final LoadingCache<Integer, String> cache;

  CaffeineReader(PeerSetup setup) {
    cache =
        Caffeine.newBuilder()
            .maximumSize(PeerSetup.NEAR_ENTRIES)
            .expireAfterWrite(PeerSetup.TTL)
            .build(setup.loader()::apply);
  }

  @Override
  public String get(Integer id) {
    return cache.get(id);
  }

  @Override
  public void evict(Integer id) {
    cache.invalidate(id);
  }

  @Override
  public void close() {
    cache.invalidateAll();
  }
}
