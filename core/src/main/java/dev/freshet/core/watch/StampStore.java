package dev.freshet.core.watch;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.RandomTokens;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.settings.Fingerprint;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes and reads stamps. A stamp is a {@link Tag}'s key in Redis, and holds a random token until
 * an invalidation deletes it. So it is a lease that many entries share (rule 10). No method blocks.
 */
public final class StampStore {
  /** What {@link #read} gives for a stamp that is missing. */
  public static final long MISSING = 0;

  private static final int TOKEN_DIGITS = 16;
  private static final LuaScript TAKE = LuaScript.load(StampStore.class, "take-stamp.lua");

  private StampStore() {}

  /**
   * Creates the stamp if it is missing, makes it last at least this long, and returns its value.
   */
  public static CompletableFuture<Long> take(
      ShardConnection connection, byte[] key, Duration life) {
    return TAKE.<byte[]>run(
            connection,
            ScriptOutputType.VALUE,
            key,
            RandomTokens.next(),
            life.toMillis(),
            2 * life.toMillis())
        .thenApply(StampStore::parse);
  }

  /** Returns the stamp's value, or {@link #MISSING}. */
  public static CompletableFuture<Long> read(ShardConnection connection, byte[] key) {
    return connection.get(key).thenApply(StampStore::parse);
  }

  /** Like {@link #read}, for several stamps of one shard. */
  public static CompletableFuture<long[]> readAll(ShardConnection connection, List<byte[]> keys) {
    return connection
        .getAll(keys)
        .thenApply(
            stored -> {
              long[] values = new long[stored.size()];
              Arrays.setAll(values, i -> parse(stored.get(i)));
              return values;
            });
  }

  /**
   * Returns the token that an entry lists for a stamp. It includes the generation of the stamp's
   * shard, so that a flush of that shard, or a move to another, invalidates the entry.
   *
   * @param mark the mark of {@link Fingerprint#STAMPS}, read before the stamp from the same server
   */
  public static long tokenUnder(Mark mark, long value) {
    return value ^ mark.generation();
  }

  /** Whether a stamp still holds the token that an entry lists for it. */
  public static boolean holds(Mark mark, long value, long token) {
    return value != MISSING && tokenUnder(mark, value) == token;
  }

  private static long parse(byte @Nullable [] stored) {
    if (stored == null || stored.length != TOKEN_DIGITS) {
      return MISSING;
    }
    try {
      return HexFormat.fromHexDigitsToLong(new String(stored, US_ASCII));
    } catch (IllegalArgumentException damaged) {
      return MISSING;
    }
  }
}
