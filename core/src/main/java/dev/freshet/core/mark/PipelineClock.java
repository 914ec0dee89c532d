package dev.freshet.core.mark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.freshet.core.TimeSource;
import dev.freshet.core.redis.ShardConnection;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/**
 * Lets readers compare their wall clock with the pipeline's, using a shard's clock as the common
 * reference. The invalidator records in the mark how far the pipeline's clock is ahead of the
 * shard's, and the client adds that offset to the shard's TIME. No method blocks.
 *
 * <p>The shard's clock cancels out, so it does not have to be right. Unlike the time of a mark, the
 * result does not depend on how far behind the pipeline is.
 */
public final class PipelineClock {
  private static final String FIELD = "clock";

  /** A shard's clock counts as confirmed if the beats are within this distance of it. */
  private static final long TIMELY_MILLIS = 1_000;

  /**
   * One process's measurement of the clocks, in milliseconds.
   *
   * @param min a lower bound on the shard's clock minus the process's ticks
   * @param max an upper bound on the same difference
   * @param pipelineLead how far the pipeline's clock is ahead of the shard's; empty if the mark has
   *     no such record
   */
  public record ClockOffset(long min, long max, OptionalLong pipelineLead) {}

  private PipelineClock() {}

  /**
   * Records the pipeline's lead over the shard's clock. Beats give only a lower bound on the
   * cdc-consumer's clock, because a late beat looks like a beat from a slow clock. So the
   * invalidator's clock counts too, unless the beats and the shard agree that the invalidator's
   * clock is ahead.
   *
   * @param invalidatorTime the invalidator's clock just before this call
   * @param beatLowerBound the lower bound on the cdc-consumer's clock at that moment
   */
  public static CompletableFuture<Boolean> record(
      ShardConnection connection, long invalidatorTime, long beatLowerBound) {
    return timeOf(connection)
        .thenApply(
            shardTime -> {
              boolean shardIsConfirmed = Math.abs(beatLowerBound - shardTime) <= TIMELY_MILLIS;
              return Math.max(
                      beatLowerBound,
                      shardIsConfirmed ? Math.min(invalidatorTime, shardTime) : invalidatorTime)
                  - shardTime;
            })
        .thenCompose(
            lead ->
                connection.call(
                    redis ->
                        redis.hset(
                            connection.markKey(),
                            FIELD.getBytes(UTF_8),
                            Long.toString(lead).getBytes(UTF_8))));
  }

  /** Measures the clock, in one round trip. */
  public static CompletableFuture<ClockOffset> measure(
      ShardConnection connection, TimeSource time) {
    long sent = NANOSECONDS.toMillis(time.tick());
    return timeOf(connection)
        .thenCombine(
            connection.call(redis -> redis.hget(connection.markKey(), FIELD.getBytes(UTF_8))),
            (shardTime, field) -> {
              String recorded = field == null ? "" : new String(field, UTF_8);
              OptionalLong lead =
                  recorded.matches("-?\\d{1,15}")
                      ? OptionalLong.of(Long.parseLong(recorded))
                      : OptionalLong.empty();
              long received = NANOSECONDS.toMillis(time.tick());
              // The margin of 2 ms allows for the clock and the ticks each being truncated to
              // milliseconds.
              return new ClockOffset(shardTime - received - 2, shardTime - sent + 2, lead);
            });
  }

  private static CompletableFuture<Long> timeOf(ShardConnection connection) {
    return connection
        .call(redis -> redis.time())
        .thenApply(parts -> number(parts, 0) * 1_000 + number(parts, 1) / 1_000);
  }

  private static long number(List<byte[]> parts, int index) {
    return Long.parseLong(new String(parts.get(index), UTF_8));
  }
}
