package dev.freshet.core.hot;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardConnection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The hot keys, with their reads a second. Every shard has the whole list, since a hot key's own
 * shard is the likeliest to fail.
 */
public final class HotKeyList {
  private static final String KEY = "hot";

  /** Long enough for another detector to take over, so that keys stay spread meanwhile. */
  private static final PartitionedHash PARTS = new PartitionedHash(Duration.ofSeconds(30));

  private HotKeyList() {}

  /** Replaces one partition's share of the list on one shard. */
  public static CompletableFuture<Void> write(
      ShardConnection link, int partition, KeyCounts rates) {
    return PARTS.write(link, link.ownKey(KEY), partition, rates);
  }

  /** Returns one shard's list. */
  public static CompletableFuture<Map<EntryName, Long>> read(ShardConnection link) {
    return PARTS.read(link, link.ownKey(KEY));
  }
}
