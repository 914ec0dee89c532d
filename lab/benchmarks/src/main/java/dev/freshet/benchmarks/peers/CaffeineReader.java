package dev.freshet.benchmarks.peers;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;

/** The limit for a near cache: no Redis, and no coherence. */
final class CaffeineReader implements Reader {
  private final LoadingCache<Integer, String> cache;

  CaffeineReader(Scene scene) {
    cache =
        Caffeine.newBuilder()
            .maximumSize(Scene.NEAR_ENTRIES)
            .expireAfterWrite(Scene.TTL)
            .build(scene.loader()::apply);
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
