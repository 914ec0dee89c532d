package dev.freshet.benchmarks.peers;

import io.lettuce.core.SetArgs;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;

/**
 * Plain cache-aside on one shared connection. It joins the futures of the asynchronous API, which
 * is faster than Lettuce's synchronous proxy.
 */
final class LettuceReader implements PeerReader {
  private final PeerSetup setup;
  private final LettuceClient lettuce;
  private final RedisClusterAsyncCommands<String, String> redis;

  LettuceReader(PeerSetup setup, LettuceClient lettuce, boolean clustered) {
    this.setup = setup;
    this.lettuce = lettuce;
    this.redis = clustered ? lettuce.cluster.connect().async() : lettuce.client.connect().async();
  }

  @Override
  public String get(Integer id) {
    String key = key(id);
    String value = redis.get(key).toCompletableFuture().join();
    if (value == null) {
      value = setup.loader().apply(id);
      redis.set(key, value, SetArgs.Builder.ex(PeerSetup.TTL)).toCompletableFuture().join();
    }
    return value;
  }

  @Override
  public void evict(Integer id) {
    redis.unlink(key(id)).toCompletableFuture().join();
  }

  @Override
  public void close() {
    lettuce.close();
  }

  private static String key(Integer id) {
    return "item:" + id;
  }
}
