package dev.freshet.core.ops;

import static java.util.stream.Collectors.joining;

import dev.freshet.core.redis.ShardRouter;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * The progress of a cache's latest warming run, as counted by the process that is now running it.
 *
 * @param time when this was written
 * @param expected the estimated number of keys; 0 if there is no estimate
 */
public record WarmingRunStatus(
    long time, boolean finished, long expected, long loaded, long skipped, long failed) {
  private static final String KEY = "warming";
  private static final Pattern FORM =
      Pattern.compile("1 (\\d{1,15}) ([01])" + " (\\d{1,18})".repeat(4));

  /** Returns the runs, by the name of their cache. */
  public static CompletableFuture<Map<String, WarmingRunStatus>> read(ShardRouter shards) {
    byte[] key = shards.sharedKey(KEY);
    return shards.ask(
        key, connection -> RedisTextHashStore.read(connection, key, WarmingRunStatus::decode));
  }

  /** Replaces what is known of a cache's run. */
  public CompletableFuture<?> write(ShardRouter shards, String cache) {
    byte[] key = shards.sharedKey(KEY);
    String text =
        LongStream.of(1, time, finished ? 1 : 0, expected, loaded, skipped, failed)
            .mapToObj(Long::toString)
            .collect(joining(" "));
    return shards.ask(key, connection -> RedisTextHashStore.write(connection, key, cache, text));
  }

  private static Optional<WarmingRunStatus> decode(String text) {
    Matcher match = FORM.matcher(text);
    IntToLongFunction number = group -> Long.parseLong(match.group(group));
    return match.matches()
        ? Optional.of(
            new WarmingRunStatus(
                number.applyAsLong(1),
                number.applyAsLong(2) == 1,
                number.applyAsLong(3),
                number.applyAsLong(4),
                number.applyAsLong(5),
                number.applyAsLong(6)))
        : Optional.empty();
  }
}
