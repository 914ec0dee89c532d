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
 * An operator's last word on one cache's mode. Every shard has all orders. One that was away may
 * have missed some, so the latest that any shard knows counts.
 *
 * @param until {@link #FOR_GOOD}, or when the cache is on again
 */
public record ModeOverride(CacheMode mode, long givenAt, long until) {
  /** The end of an order that has none. */
  public static final long FOR_GOOD = 0;

  private static final String KEY = "modes";
  private static final Pattern FORM = Pattern.compile("1 (\\S+) (\\S+) (\\d{1,15}) (\\d{1,15})");

  /**
   * Returns one shard's orders, by the name of their cache. Every client has the right to HVALS.
   */
  public static CompletableFuture<Map<String, ModeOverride>> read(ShardConnection link) {
    return link.call(redis -> redis.hvals(link.ownKey(KEY))).thenApply(ModeOverride::decode);
  }

  /** Returns the latest order for each cache, of those that the shards know. */
  public static Map<String, ModeOverride> latest(Collection<Map<String, ModeOverride>> shards) {
    Map<String, ModeOverride> latest = new HashMap<>();
    BinaryOperator<ModeOverride> later =
        BinaryOperator.maxBy(Comparator.comparingLong(ModeOverride::givenAt));
    shards.forEach(orders -> orders.forEach((cache, order) -> latest.merge(cache, order, later)));
    return latest;
  }

  /** Gives the order to one shard. */
  public CompletableFuture<?> write(ShardConnection link, String cache) {
    return TextHashStore.write(
        link, link.ownKey(KEY), cache, "1 " + cache + " " + mode + " " + givenAt + " " + until);
  }

  /** Returns the mode that holds at a time. */
  public CacheMode modeAt(long now) {
    return until == FOR_GOOD || now < until ? mode : CacheMode.ON;
  }

  private static Map<String, ModeOverride> decode(List<byte[]> values) {
    Map<String, ModeOverride> orders = new HashMap<>();
    for (byte[] value : values) {
      Matcher match = FORM.matcher(new String(value, UTF_8));
      if (match.matches()) {
        CacheMode.parse(match.group(2))
            .map(
                mode ->
                    new ModeOverride(
                        mode, Long.parseLong(match.group(3)), Long.parseLong(match.group(4))))
            .ifPresent(order -> orders.put(match.group(1), order));
      }
    }
    return orders;
  }
}
