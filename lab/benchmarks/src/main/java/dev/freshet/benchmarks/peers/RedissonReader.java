package dev.freshet.benchmarks.peers;

import java.util.function.Function;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RMap;
import org.redisson.api.RedissonClient;
import org.redisson.api.options.LocalCachedMapOptions;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/**
 * Redisson's maps, with a lock for each miss as in Redisson's own Spring cache. Entries have no TTL
 * in Redis, because Redisson's map with per-entry TTLs runs a script for every read.
 */
final class RedissonReader implements PeerReader {
  private final PeerSetup setup;
  private final RedissonClient client;
  private final RMap<Integer, String> map;

  private RedissonReader(PeerSetup setup, Function<RedissonClient, RMap<Integer, String>> open) {
    Config config = new Config().setCodec(StringCodec.INSTANCE);
    config.useSingleServer().setAddress(setup.redisUri());
    this.setup = setup;
    this.client = Redisson.create(config);
    this.map = open.apply(client);
  }

  static PeerReader remote(PeerSetup setup) {
    return new RedissonReader(setup, client -> client.getMap("redisson"));
  }

  /** Uses Redisson's near cache on Caffeine, which encodes and hashes the key for every read. */
  static PeerReader nearOnCaffeine(PeerSetup setup) {
    return near(setup, bounded().cacheProvider(LocalCachedMapOptions.CacheProvider.CAFFEINE));
  }

  /** Uses Redisson's own LRU near cache, which can look up the key object without encoding it. */
  static PeerReader nearLru(PeerSetup setup) {
    return near(
        setup,
        bounded()
            .evictionPolicy(LocalCachedMapOptions.EvictionPolicy.LRU)
            .useObjectAsCacheKey(true));
  }

  /** Uses a near cache without eviction, which need not keep track of the order of use. */
  static PeerReader nearUnbounded(PeerSetup setup) {
    return near(
        setup,
        bounded()
            .evictionPolicy(LocalCachedMapOptions.EvictionPolicy.NONE)
            .useObjectAsCacheKey(true));
  }

  @Override
  public String get(Integer id) {
    String value = map.get(id);
    return value != null ? value : load(id);
  }

  @Override
  public void evict(Integer id) {
    map.fastRemove(id);
  }

  @Override
  public void close() {
    client.shutdown();
  }

  private static PeerReader near(PeerSetup setup, LocalCachedMapOptions<Integer, String> options) {
    return new RedissonReader(setup, client -> client.getLocalCachedMap(options));
  }

  private static LocalCachedMapOptions<Integer, String> bounded() {
    return LocalCachedMapOptions.<Integer, String>name("redisson")
        .cacheSize(PeerSetup.NEAR_ENTRIES)
        .timeToLive(PeerSetup.TTL);
  }

  private String load(Integer id) {
    RLock lock = map.getLock(id);
    lock.lock();
    try {
      String value = map.get(id);
      if (value == null) {
        value = setup.loader().apply(id);
        map.fastPut(id, value);
      }
      return value;
    } finally {
      lock.unlock();
    }
  }
}
