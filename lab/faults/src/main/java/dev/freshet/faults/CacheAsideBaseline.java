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

/** What teams write by hand: read Redis, load on a miss, and store. CDC deletes the keys. */
record CacheAsideBaseline(ShardRouter shards, RecordingLoaders loaders) {
  private static final Duration TTL = Duration.ofMinutes(1);

  int version(int id) throws SQLException {
    byte[] key = ("aside:" + id).getBytes(UTF_8);
    ShardConnection link = shards.linkFor(key).join();
    byte[] cached = link.get(key).join();
    if (cached != null) {
      return Ints.fromByteArray(cached);
    }
    int version = requireNonNull(loaders.query(Set.of(id)).get(id)).version();
    link.call(redis -> redis.set(key, Ints.toByteArray(version), SetArgs.Builder.px(TTL))).join();
    return version;
  }
}
