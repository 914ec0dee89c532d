package dev.freshet.core.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import io.lettuce.core.ScriptOutputType;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Reads and writes Redis hashes with text values. A read skips any field that cannot be decoded,
 * such as one of a later version.
 */
final class RedisTextHashStore {
  private static final LuaScript WRITE = LuaScript.load(RedisTextHashStore.class, "write.lua");

  private RedisTextHashStore() {}

  static <T> CompletableFuture<Map<String, T>> read(
      ShardConnection connection, byte[] key, Function<String, Optional<T>> decoder) {
    return connection
        .call(redis -> redis.hgetall(key))
        .thenApply(
            reply -> {
              Map<String, T> fields = new HashMap<>();
              reply.forEach(
                  (name, value) ->
                      decoder
                          .apply(new String(value, UTF_8))
                          .ifPresent(read -> fields.put(new String(name, UTF_8), read)));
              return fields;
            });
  }

  static CompletableFuture<?> write(
      ShardConnection connection, byte[] key, String field, String value) {
    return WRITE.run(connection, ScriptOutputType.INTEGER, key, field, value);
  }
}
