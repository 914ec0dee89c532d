package dev.freshet.core.hot;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A cache's most-read keys. Kafka keeps the original, and detectors write it here anew. */
public final class TopKeyRanking {
  private static final PartitionedHash PARTS = new PartitionedHash(Duration.ofDays(1));

  private TopKeyRanking() {}

  /** Replaces one partition's share of a ranking. */
  public static CompletableFuture<Void> write(
      ShardRouter shards, Fingerprint cache, int partition, KeyCounts scores) {
    byte[] key = key(shards, cache);
    return shards.ask(key, link -> PARTS.write(link, key, partition, scores));
  }

  /** Returns the first keys in order, each with its reads, of which older ones count less. */
  public static CompletableFuture<Map<EntryName, Long>> read(
      ShardRouter shards, Fingerprint cache, int most) {
    byte[] key = key(shards, cache);
    return shards
        .ask(key, link -> PARTS.read(link, key))
        .thenApply(scores -> KeyCounts.busiest(scores, most));
  }

  private static byte[] key(ShardRouter shards, Fingerprint cache) {
    return shards.sharedKey("ranking:" + cache);
  }
}
