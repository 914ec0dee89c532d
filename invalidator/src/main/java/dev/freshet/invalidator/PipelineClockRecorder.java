package dev.freshet.invalidator;

import dev.freshet.core.TimeSource;
import dev.freshet.core.mark.BeatClock;
import dev.freshet.core.mark.PipelineClock;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.topics.InvalidationRecord;
import dev.freshet.topics.PipelineMessage;
import java.time.Duration;
import java.util.List;

/**
 * Writes the {@link PipelineClock} to one shard once a second, starting after the first beat.
 * {@link ShardSupervisor} calls it on the invalidator's thread.
 */
final class PipelineClockRecorder {
  private static final Duration PERIOD = Duration.ofSeconds(1);

  private final TimeSource time;
  private final BeatClock beatClock = new BeatClock();
  private long dueTick;

  PipelineClockRecorder(TimeSource time) {
    this.time = time;
    this.dueTick = time.tick();
  }

  /**
   * Notes the beats among the records that the shard has just applied, and writes the clock if a
   * write is due. Never blocks.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // On failure, readers use the last value.
  void record(ShardConnection connection, List<DecodedInvalidationRecord> applied) {
    long tick = time.tick();
    for (DecodedInvalidationRecord decoded : applied) {
      // Beats are in time order only within one partition, and only when read for the first time.
      if (decoded.partition() == 0
          && !decoded.repeated()
          && decoded.contents().map(InvalidationRecord::message).orElse(null)
              instanceof PipelineMessage.Beat beat) {
        beatClock.observe(beat.time(), tick, tick);
      }
    }
    long timeByBeats = beatClock.lowerBoundAt(tick);
    if (timeByBeats != 0 && tick - dueTick >= 0) {
      dueTick = tick + PERIOD.toNanos();
      PipelineClock.record(connection, time.now(), timeByBeats);
    }
  }
}
