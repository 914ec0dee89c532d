package dev.freshet.core.hot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The keys that an operator has declared hot, whatever their rate. They need no detector. */
public final class PinnedKeys {
  /** The limit on pinned keys, since every client polls the whole set. */
  public static final int MAX_PINS = 256;

  private final ShardRouter shards;
  private final byte[] key;

  /** Does not connect to Redis. */
  public PinnedKeys(ShardRouter shards) {
    this.shards = shards;
    this.key = shards.sharedKey("pins");
  }

  /** Returns the pinned keys. */
  public CompletableFuture<Set<EntryName>> read() {
    return call(redis -> redis.smembers(key))
        .thenApply(
            members ->
                members.stream()
                    .map(member -> new EntryName(new String(member, UTF_8)))
                    .collect(toSet()));
  }

  /** Pins a key. */
  public CompletableFuture<?> add(EntryName name) {
    return call(redis -> redis.sadd(key, name.text().getBytes(UTF_8)));
  }

  /** Unpins a key. */
  public CompletableFuture<?> remove(EntryName name) {
    return call(redis -> redis.srem(key, name.text().getBytes(UTF_8)));
  }

  private <T> CompletableFuture<T> call(
      Function<RedisAsyncCommands<byte[], byte[]>, RedisFuture<T>> command) {
    return shards.ask(key, connection -> connection.call(command));
  }
}
