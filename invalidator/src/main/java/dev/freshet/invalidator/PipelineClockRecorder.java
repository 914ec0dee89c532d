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
 * Records the {@link PipelineClock} on one shard once a second, from the invalidator's thread, and
 * not before the first beat.
 */
final class PipelineClockRecorder {
  private static final Duration PERIOD = Duration.ofSeconds(1);

  private final TimeSource time;
  private final BeatClock beats = new BeatClock();
  private long dueTick;

  PipelineClockRecorder(TimeSource time) {
    this.time = time;
    this.dueTick = time.tick();
  }

  /** Takes the records that the shard has just applied. Never waits. */
  @SuppressWarnings("FutureReturnValueIgnored") // If it fails, readers use the last record.
  void record(ShardConnection link, List<DecodedRecord> applied) {
    long tick = time.tick();
    for (DecodedRecord delivery : applied) {
      // Only one partition's first reading is in the order of time.
      if (delivery.partition() == 0
          && !delivery.repeated()
          && delivery.envelope().map(InvalidationRecord::message).orElse(null)
              instanceof PipelineMessage.Beat beat) {
        beats.note(beat.time(), tick, tick);
      }
    }
    long byBeats = beats.earliestAt(tick);
    if (byBeats != 0 && tick - dueTick >= 0) {
      dueTick = tick + PERIOD.toNanos();
      PipelineClock.record(link, time.now(), byBeats);
    }
  }
}
