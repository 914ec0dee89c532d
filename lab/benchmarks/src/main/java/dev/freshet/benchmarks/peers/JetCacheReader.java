package dev.freshet.benchmarks.peers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.alicp.jetcache.Cache;
import com.alicp.jetcache.CacheValueHolder;
import com.alicp.jetcache.MultiLevelCacheBuilder;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.redis.lettuce.RedisLettuceCacheBuilder;

/** JetCache on Lettuce, with its guard against stampedes, and no key conversion or statistics. */
final class JetCacheReader implements PeerReader {
  private final PeerSetup setup;
  private final LettuceClient lettuce;
  private final Cache<Integer, String> cache;

  JetCacheReader(PeerSetup setup, boolean near) {
    this.setup = setup;
    this.lettuce = LettuceClient.tuned(setup);
    Cache<Integer, String> remote =
        RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
            .redisClient(lettuce.client)
            .keyPrefix("jetcache:")
            .valueEncoder(JetCacheReader::encode)
            .valueDecoder(JetCacheReader::decode)
            .expireAfterWrite(PeerSetup.TTL.toSeconds(), SECONDS)
            .cachePenetrateProtect(true)
            .buildCache();
    this.cache = near ? behindCaffeine(remote) : remote;
  }

  @Override
  public String get(Integer id) {
    return cache.computeIfAbsent(id, setup.loader());
  }

  @Override
  public void evict(Integer id) {
    cache.remove(id);
  }

  @Override
  public void close() {
    cache.close();
    lettuce.close();
  }

  private static Cache<Integer, String> behindCaffeine(Cache<Integer, String> remote) {
    Cache<Integer, String> local =
        CaffeineCacheBuilder.createCaffeineCacheBuilder()
            .limit(PeerSetup.NEAR_ENTRIES)
            .expireAfterWrite(PeerSetup.TTL.toSeconds(), SECONDS)
            .buildCache();
    return MultiLevelCacheBuilder.createMultiLevelCacheBuilder()
        .addCache(local, remote)
        .buildCache();
  }

  /**
   * Stores only the text, and leaves expiry to Redis. This is faster than any codec that JetCache
   * ships.
   */
  private static byte[] encode(Object holder) {
    return ((CacheValueHolder<?>) holder).getValue().toString().getBytes(UTF_8);
  }

  private static Object decode(byte[] text) {
    return new CacheValueHolder<>(new String(text, UTF_8), PeerSetup.TTL.toMillis());
  }
}
