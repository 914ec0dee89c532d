package dev.freshet.core;

import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.RedisSettings;
import dev.freshet.core.settings.SettingsTree;
import dev.freshet.sandbox.Redis;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Connections of a deployment named {@code shop}, which has no caches. */
public final class Shop {
  private Shop() {}

  public static Shards on(Redis server, Duration timeout) {
    RedisURI uri = RedisURI.builder(RedisURI.create(server.uri())).withTimeout(timeout).build();
    RedisSettings redis = new RedisSettings(List.of(uri), timeout, SslOptions.create());
    return new Shards(
        new Deployment("shop", redis, Map.of(), List.of(), SettingsTree.open(Map.of())));
  }
}
