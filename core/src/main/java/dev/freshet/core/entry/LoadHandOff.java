package dev.freshet.core.entry;

import dev.freshet.core.redis.ShardConnection;
import io.lettuce.core.SetArgs;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Where the holder of a lease leaves its result, briefly, if its fill is refused. Without this, the
 * processes that wait on a key which changes faster than it loads would get nothing. It is not an
 * entry: only those who saw the lease know its name, and no mark advances it.
 */
public final class LoadHandOff {
  /** How long a result is kept. */
  public static final Duration LIFE = Lease.TERM;

  private final byte[] key;

  LoadHandOff(byte[] entryKey, String token) {
    this.key = AuxiliaryKeys.of(entryKey, "from" + token);
  }

  /** Returns its key in Redis. */
  public byte[] key() {
    return key.clone();
  }

  /** Leaves a result. */
  public CompletableFuture<?> leave(ShardConnection link, CacheEntry entry) {
    return link.call(redis -> redis.set(key, entry.stored(), SetArgs.Builder.px(LIFE)));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LoadHandOff that && Arrays.equals(key, that.key);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(key);
  }
}
