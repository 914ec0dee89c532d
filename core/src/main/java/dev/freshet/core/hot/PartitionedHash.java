package dev.freshet.core.hot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardConnection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A hash with a field for each partition of the read counts, so that detectors never collide. */
record PartitionedHash(Duration life) {
  CompletableFuture<Void> write(ShardConnection link, byte[] key, int partition, KeyCounts part) {
    byte[] field = Integer.toString(partition).getBytes(UTF_8);
    byte[] value = part.encode();
    return CompletableFuture.allOf(
        link.call(redis -> redis.hset(key, field, value)),
        link.call(redis -> redis.pexpire(key, life)));
  }

  /** Leaves out parts that have outlived their writer while others kept the key alive. */
  CompletableFuture<Map<EntryName, Long>> read(ShardConnection link, byte[] key) {
    return link.call(redis -> redis.hvals(key))
        .thenApply(
            parts -> {
              long oldest = System.currentTimeMillis() - life.toMillis();
              return parts.stream()
                  .map(KeyCounts::decode)
                  .filter(part -> part.to() >= oldest)
                  .flatMap(part -> part.counts().entrySet().stream())
                  .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, Long::max));
            });
  }
}
