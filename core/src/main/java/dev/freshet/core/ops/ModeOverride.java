package dev.freshet.core.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.core.redis.ShardConnection;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The mode that an operator has set for one cache. The {@code mode} command writes each override to
 * every shard, and clients poll the shards. A shard that was down may have missed an override, so
 * the latest override on any shard wins.
 *
 * @param until when the cache goes back to {@link CacheMode#ON}, or {@link #NO_EXPIRY}
 */
public record ModeOverride(CacheMode mode, long givenAt, long until) {
  /** The value of {@code until} for an override that never expires. */
  public static final long NO_EXPIRY = 0;

  private static final String KEY = "modes";
  private static final Pattern FORM = Pattern.compile("1 (\\S+) (\\S+) (\\d{1,15}) (\\d{1,15})");

  /**
   * Returns one shard's overrides, by cache name. This uses HVALS, which every client's Redis user
   * is allowed to run.
   */
  public static CompletableFuture<Map<String, ModeOverride>> read(ShardConnection connection) {
    return connection
        .call(redis -> redis.hvals(connection.perShardKey(KEY)))
        .thenApply(ModeOverride::decode);
  }

  /** Merges several shards' overrides, keeping the latest for each cache. */
  public static Map<String, ModeOverride> latest(Collection<Map<String, ModeOverride>> shards) {
    Map<String, ModeOverride> latest = new HashMap<>();
    BinaryOperator<ModeOverride> later =
        BinaryOperator.maxBy(Comparator.comparingLong(ModeOverride::givenAt));
    shards.forEach(
        overrides -> overrides.forEach((cache, override) -> latest.merge(cache, override, later)));
    return latest;
  }

  /** Writes this override to one shard. */
  public CompletableFuture<?> write(ShardConnection connection, String cache) {
    return RedisTextHashStore.write(
        connection,
        connection.perShardKey(KEY),
        cache,
        "1 " + cache + " " + mode + " " + givenAt + " " + until);
  }

  /** Returns the mode that holds at a time. */
  public CacheMode modeAt(long now) {
    return until == NO_EXPIRY || now < until ? mode : CacheMode.ON;
  }

  private static Map<String, ModeOverride> decode(List<byte[]> values) {
    Map<String, ModeOverride> overrides = new HashMap<>();
    for (byte[] value : values) {
      Matcher match = FORM.matcher(new String(value, UTF_8));
      if (match.matches()) {
        CacheMode.parse(match.group(2))
            .map(
                mode ->
                    new ModeOverride(
                        mode, Long.parseLong(match.group(3)), Long.parseLong(match.group(4))))
            .ifPresent(override -> overrides.put(match.group(1), override));
      }
    }
    return overrides;
  }
}
