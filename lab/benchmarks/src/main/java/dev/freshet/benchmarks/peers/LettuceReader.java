package dev.freshet.benchmarks.peers;

import io.lettuce.core.SetArgs;
import io.lettuce.core.api.async.RedisAsyncCommands;

/** Plain cache-aside on one shared connection. Joining is quicker than Lettuce's sync proxy. */
final class LettuceReader implements Reader {
  private final Scene scene;
  private final LettuceClient lettuce;
  private final RedisAsyncCommands<String, String> redis;

  LettuceReader(Scene scene, LettuceClient lettuce) {
    this.scene = scene;
    this.lettuce = lettuce;
    this.redis = lettuce.client.connect().async();
  }

  @Override
  public String get(Integer id) {
    String key = "lettuce:" + id;
    String value = redis.get(key).toCompletableFuture().join();
    if (value == null) {
      value = scene.loader().apply(id);
      redis.set(key, value, SetArgs.Builder.ex(Scene.TTL)).toCompletableFuture().join();
    }
    return value;
  }

  @Override
  public void close() {
    lettuce.close();
  }
}
