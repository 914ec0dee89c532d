package dev.freshet.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import io.lettuce.core.SetArgs;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;

/**
 * Hand-written cache-aside, for comparison with Freshet: read Redis, and on a miss load the row and
 * store it. An {@code evict} rule deletes the keys when rows change.
 */
record CacheAsideBaseline(ShardRouter shards, RecordingLoaders loaders) {
  private static final Duration TTL = Duration.ofMinutes(1);

  int version(int id) throws SQLException {
    byte[] key = ("aside:" + id).getBytes(UTF_8);
    ShardConnection connection = shards.connectionFor(key).join();
    byte[] cached = connection.get(key).join();
    if (cached != null) {
      return Ints.fromByteArray(cached);
    }
    int version = requireNonNull(loaders.query(Set.of(id)).get(id)).version();
    connection
        .call(redis -> redis.set(key, Ints.toByteArray(version), SetArgs.Builder.px(TTL)))
        .join();
    return version;
  }
}
