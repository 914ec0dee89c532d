package dev.freshet.core.hot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardConnection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A Redis hash with one field for each partition of the read-counts topic, so that detectors never
 * overwrite each other's results.
 */
record PerPartitionRedisHash(Duration ttl) {
  CompletableFuture<Void> write(
      ShardConnection connection, byte[] key, int partition, KeyCounts part) {
    byte[] field = Integer.toString(partition).getBytes(UTF_8);
    byte[] value = part.encode();
    return CompletableFuture.allOf(
        connection.call(redis -> redis.hset(key, field, value)),
        connection.call(redis -> redis.pexpire(key, ttl)));
  }

  /**
   * Merges all partitions' fields. Skips a field that is older than the TTL: its writer has
   * stopped, while other writers have kept the key alive.
   */
  CompletableFuture<Map<EntryName, Long>> read(ShardConnection connection, byte[] key) {
    return connection
        .call(redis -> redis.hvals(key))
        .thenApply(
            parts -> {
              long oldest = System.currentTimeMillis() - ttl.toMillis();
              return parts.stream()
                  .map(KeyCounts::decode)
                  .filter(part -> part.to() >= oldest)
                  .flatMap(part -> part.counts().entrySet().stream())
                  .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, Long::max));
            });
  }
}
