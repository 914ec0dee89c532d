package dev.freshet.core.mark;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;

/**
 * Computes a lower bound on the cdc-consumer's wall clock, from the beats or marks seen so far and
 * the monotonic time that has passed since. The client feeds it the times of marks, and the
 * invalidator those of beats. Thread-safe.
 *
 * <p>A timestamp from a clock that is ahead looks like a future time only while it is new. Because
 * the bound keeps advancing, it still shows that the clock is ahead when no new beats arrive.
 */
public final class BeatClock {
  /** Two machines' monotonic clocks drift apart by less than one part in this many. */
  private static final int DRIFT = 1_000;

  /**
   * The bound is reset once beats are this far past its source, because the cdc-consumer's clock
   * may have been corrected gradually, without a step back.
   */
  private static final long MEMORY_MILLIS = Duration.ofMinutes(10).toMillis();

  private boolean hasSeenAny;

  /**
   * The time that gives the highest bound. The next field is the tick at which it was first seen.
   */
  private long best;

  private long bestTick;

  /** The latest time. The next field is the tick at which it was first seen. */
  private long latest;

  private long latestTick;

  /**
   * Records a time from the cdc-consumer's clock.
   *
   * @param askedTick when the time was requested, so that a slow reply is not mistaken for a clock
   *     that has stepped back
   * @param tick when the time was received
   */
  public synchronized void observe(long time, long askedTick, long tick) {
    boolean steppedBack = time < latest && askedTick - latestTick >= 0;
    boolean startsAnew = !hasSeenAny || steppedBack;
    if (startsAnew || time > latest) {
      latest = time;
      latestTick = tick;
    }
    if (startsAnew || time > lowerBoundAt(tick) || time - best > MEMORY_MILLIS) {
      best = time;
      bestTick = tick;
    }
    hasSeenAny = true;
  }

  /**
   * Returns a time that the cdc-consumer's clock has certainly reached by this tick; 0 if no time
   * has been recorded.
   */
  public synchronized long lowerBoundAt(long tick) {
    long elapsed = NANOSECONDS.toMillis(tick - bestTick);
    return hasSeenAny ? best + elapsed - elapsed / DRIFT : 0;
  }
}
