package dev.freshet.core.entry;

import dev.freshet.core.redis.ShardConnection;
import io.lettuce.core.SetArgs;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A short-lived Redis key where the holder of a lease leaves its result if its fill is refused.
 * Without the hand-off, other processes that wait for a key would get nothing whenever the key
 * changes faster than it loads.
 *
 * <p>A hand-off is not an entry. Its key contains the lease's token, so only readers who saw the
 * lease can find it, and no mark advances its as-of.
 */
public final class RefusedFillHandOff {
  /** How long a result is kept. */
  public static final Duration TTL = Lease.TERM;

  private final byte[] key;

  RefusedFillHandOff(byte[] entryKey, String token) {
    this.key = AuxiliaryKeys.of(entryKey, "from" + token);
  }

  /** Returns the hand-off's Redis key. */
  public byte[] key() {
    return key.clone();
  }

  /** Stores a load's result for the waiting readers. */
  public CompletableFuture<?> store(ShardConnection connection, CacheEntry entry) {
    return connection.call(redis -> redis.set(key, entry.stored(), SetArgs.Builder.px(TTL)));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RefusedFillHandOff that && Arrays.equals(key, that.key);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(key);
  }
}
