package dev.freshet.core.hot;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardConnection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The list of hot keys in Redis, with each key's reads per second. The hot-key detector writes the
 * list, and {@link HotKeyView} polls it. Every shard has the whole list, because a hot key's own
 * shard is the likeliest to fail.
 */
public final class HotKeyList {
  private static final String KEY = "hot";

  /**
   * The TTL is long enough for another detector to take over, so hot keys keep their copies
   * meanwhile.
   */
  private static final PerPartitionRedisHash HASH =
      new PerPartitionRedisHash(Duration.ofSeconds(30));

  private HotKeyList() {}

  /** Replaces one partition's share of the list on one shard. */
  public static CompletableFuture<Void> write(
      ShardConnection connection, int partition, KeyCounts rates) {
    return HASH.write(connection, connection.perShardKey(KEY), partition, rates);
  }

  /** Returns one shard's list. */
  public static CompletableFuture<Map<EntryName, Long>> read(ShardConnection connection) {
    return HASH.read(connection, connection.perShardKey(KEY));
  }
}
