package dev.freshet.core.mark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.freshet.core.TimeSource;
import dev.freshet.core.redis.ShardConnection;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/**
 * Carries the pipeline's wall clock to readers, by way of a shard's own clock. The invalidator
 * records in the mark how far the two are apart, and a reader adds that to the shard's TIME. The
 * shard's clock cancels out, so it may be wrong. Unlike the time of a mark, the result does not
 * depend on how far behind the pipeline is.
 */
public final class PipelineClock {
  private static final String FIELD = "clock";

  /** Beats that are this close to a shard's clock confirm it. */
  private static final long TIMELY_MILLIS = 1_000;

  /**
   * The clocks as measured by one process. The shard's shows between {@code least} and {@code most}
   * milliseconds more than that process's ticks.
   *
   * @param pipelineLead by how much the pipeline's is ahead of that; empty if none is recorded
   */
  public record ClockOffset(long least, long most, OptionalLong pipelineLead) {}

  private PipelineClock() {}

  /**
   * Records the clock. Beats give only the least that the cdc-consumer's clock shows, since a late
   * beat looks like one from a clock that is behind. So the invalidator's clock counts too, unless
   * the beats and the shard agree that it is ahead.
   *
   * @param own what the invalidator's clock shows before this call
   * @param byBeats the least that the cdc-consumer's shows then
   */
  public static CompletableFuture<Boolean> record(ShardConnection link, long own, long byBeats) {
    return timeOf(link)
        .thenApply(
            shard -> {
              boolean shardIsConfirmed = Math.abs(byBeats - shard) <= TIMELY_MILLIS;
              return Math.max(byBeats, shardIsConfirmed ? Math.min(own, shard) : own) - shard;
            })
        .thenCompose(
            lead ->
                link.call(
                    redis ->
                        redis.hset(
                            link.markKey(),
                            FIELD.getBytes(UTF_8),
                            Long.toString(lead).getBytes(UTF_8))));
  }

  /** Measures the clock, in one round trip. */
  public static CompletableFuture<ClockOffset> measure(ShardConnection link, TimeSource time) {
    long sent = NANOSECONDS.toMillis(time.tick());
    return timeOf(link)
        .thenCombine(
            link.call(redis -> redis.hget(link.markKey(), FIELD.getBytes(UTF_8))),
            (shard, field) -> {
              String recorded = field == null ? "" : new String(field, UTF_8);
              OptionalLong lead =
                  recorded.matches("-?\\d{1,15}")
                      ? OptionalLong.of(Long.parseLong(recorded))
                      : OptionalLong.empty();
              long received = NANOSECONDS.toMillis(time.tick());
              // Clocks and ticks are each cut to milliseconds.
              return new ClockOffset(shard - received - 2, shard - sent + 2, lead);
            });
  }

  private static CompletableFuture<Long> timeOf(ShardConnection link) {
    return link.call(redis -> redis.time())
        .thenApply(parts -> number(parts, 0) * 1_000 + number(parts, 1) / 1_000);
  }

  private static long number(List<byte[]> parts, int index) {
    return Long.parseLong(new String(parts.get(index), UTF_8));
  }
}
