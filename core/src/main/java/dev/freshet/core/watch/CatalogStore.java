package dev.freshet.core.watch;

import dev.freshet.core.redis.ShardConnection;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the encoded {@link WatchCatalog} on a shard. The invalidator writes it, and clients and
 * commands read it. No method blocks.
 */
public final class CatalogStore {
  private static final String KEY = "catalog";

  private CatalogStore() {}

  public static CompletableFuture<?> write(ShardConnection connection, byte[] encoded) {
    return connection.call(redis -> redis.set(connection.perShardKey(KEY), encoded));
  }

  /** Returns the bytes for {@link WatchCatalog#decode}; null if the shard has none. */
  public static CompletableFuture<byte @Nullable []> read(ShardConnection connection) {
    return connection.get(connection.perShardKey(KEY));
  }
}
