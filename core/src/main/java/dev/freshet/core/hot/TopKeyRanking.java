package dev.freshet.core.hot;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A cache's most-read keys in Redis, for the warmer and the {@code ranking} command. The durable
 * ranking is in Kafka, and the detectors keep rewriting this copy.
 */
public final class TopKeyRanking {
  private static final PerPartitionRedisHash HASH = new PerPartitionRedisHash(Duration.ofDays(1));

  private TopKeyRanking() {}

  /** Replaces one partition's share of a ranking. */
  public static CompletableFuture<Void> write(
      ShardRouter shards, Fingerprint cache, int partition, KeyCounts scores) {
    byte[] key = key(shards, cache);
    return shards.ask(key, connection -> HASH.write(connection, key, partition, scores));
  }

  /**
   * Returns the top keys in descending order, each with a read count in which older reads weigh
   * less.
   */
  public static CompletableFuture<Map<EntryName, Long>> read(
      ShardRouter shards, Fingerprint cache, int limit) {
    byte[] key = key(shards, cache);
    return shards
        .ask(key, connection -> HASH.read(connection, key))
        .thenApply(scores -> KeyCounts.busiest(scores, limit));
  }

  private static byte[] key(ShardRouter shards, Fingerprint cache) {
    return shards.sharedKey("ranking:" + cache);
  }
}
