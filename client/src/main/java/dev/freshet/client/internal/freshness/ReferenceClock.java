package dev.freshet.client.internal.freshness;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.freshet.core.TimeSource;
import dev.freshet.core.mark.PipelineClock;
import dev.freshet.core.mark.PipelineClock.ClockOffset;
import dev.freshet.core.redis.RedisErrors;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The clock by which the times in Redis are meant, as this process knows it: the {@link
 * PipelineClock}, or Redis's own where no pipeline has recorded one. {@link FreshnessPolicy}
 * corrects for the difference, and only ever by taking a value for older (rule 7).
 *
 * <p>It is measured before the first mark is used and then every second, and follows this process's
 * ticks in between, so a step of the wall clock shows at once. While Redis has not told its time,
 * the reference is this machine's wall clock as it was before any step.
 */
public final class ReferenceClock {
  private static final Logger log = LoggerFactory.getLogger(ReferenceClock.class);

  private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofMinutes(10);

  private final TimeSource time;
  private volatile ClockOffset offset;
  private volatile boolean measured;

  // All are guarded by this object's monitor.
  private CompletableFuture<Boolean> first = completedFuture(false);
  private boolean refused;
  private long refusedTick;
  private long turn;

  public ReferenceClock(TimeSource time) {
    this.time = time;
    this.offset = ownClock();
  }

  /** Returns the milliseconds by which this machine's clock is surely behind. */
  long behind() {
    ClockOffset known = offset;
    long earliest =
        NANOSECONDS.toMillis(time.tick()) + known.least() + known.pipelineLead().orElse(0);
    return Math.max(0, earliest - time.now());
  }

  /**
   * Returns the latest time that it can have been at a tick. Redis's clock counts too, or a
   * pipeline whose clock alone is behind would make every load look old.
   */
  long latestAt(long tick) {
    ClockOffset known = offset;
    return NANOSECONDS.toMillis(tick) + known.most() + Math.max(0, known.pipelineLead().orElse(0));
  }

  /** Says how this machine's clock is wrong, if it is further from the reference than this. */
  Optional<String> problem(long skew) {
    long behind = behind();
    long ahead = time.now() - latestAt(time.tick());
    if (Math.max(behind, ahead) <= skew) {
      return Optional.empty();
    }
    String other = offset.pipelineLead().isPresent() ? "the pipeline's" : "Redis's";
    return Optional.of(
        "this machine's clock is %s %s by more than clock-skew; mend the time service"
            .formatted(behind > skew ? "behind" : "ahead of", measured ? other : "where it was"));
  }

  /** Completes, and never fails, once the reference has been measured or this attempt has ended. */
  public synchronized CompletableFuture<Boolean> measureUnlessKnown(ShardConnection link) {
    if (!measured && first.isDone()) {
      first = measure(link);
    }
    return first;
  }

  /** Measures through the next shard in turn. Never waits. */
  @SuppressWarnings("FutureReturnValueIgnored") // Reads meet the same failures, and say so.
  public void measureAgain(ShardRouter shards) {
    shards.map().thenCompose(map -> shards.link(next(map.shards()))).thenCompose(this::measure);
  }

  /** Says that a new mark agrees with the wall clock, so that any earlier step has mended it. */
  synchronized void confirmOwnClock() {
    if (!measured) {
      offset = ownClock();
    }
  }

  private synchronized <T> T next(List<T> all) {
    return all.get((int) (turn++ % all.size()));
  }

  private synchronized CompletableFuture<Boolean> measure(ShardConnection link) {
    if (refused && time.since(refusedTick).compareTo(PAUSE_AFTER_REFUSAL) < 0) {
      return completedFuture(false);
    }
    return PipelineClock.measure(link, time)
        .handle(
            (fresh, failure) -> {
              if (failure == null) {
                adopt(fresh);
              } else if (RedisErrors.isRefusal(failure)) {
                noteRefusal();
              }
              return failure == null;
            });
  }

  /** A slow reply gives wide limits, so those of earlier replies stay for as long as they agree. */
  private synchronized void adopt(ClockOffset fresh) {
    long least = Math.max(offset.least(), fresh.least());
    long most = Math.min(offset.most(), fresh.most());
    offset = measured && least <= most ? new ClockOffset(least, most, fresh.pipelineLead()) : fresh;
    measured = true;
  }

  private synchronized void noteRefusal() {
    if (!refused) {
      log.warn(
          "Redis does not allow TIME or HGET, so a wrong clock is noticed only if it steps or a"
              + " mark comes from the future. `freshet plan redis` prints the rights to grant.");
    }
    refused = true;
    refusedTick = time.tick();
    measured = false;
  }

  private ClockOffset ownClock() {
    long before = NANOSECONDS.toMillis(time.tick());
    long now = time.now();
    return new ClockOffset(
        now - NANOSECONDS.toMillis(time.tick()) - 2, now - before + 2, OptionalLong.empty());
  }
}
