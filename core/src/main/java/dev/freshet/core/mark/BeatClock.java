package dev.freshet.core.mark;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;

/**
 * The least that the cdc-consumer's clock can show, given the beats or marks that have been seen
 * and the ticks since. A time from the future stops looking so once it has aged; this remembers
 * that the clock is ahead. Any thread may call it.
 */
public final class BeatClock {
  /** Two machines' ticks drift apart by less than one part in so many. */
  private static final int DRIFT = 1_000;

  /** After beats have moved on for so long, a clock may have been mended without a step. */
  private static final long MEMORY_MILLIS = Duration.ofMinutes(10).toMillis();

  private boolean hasSeenAny;

  /** The time that proves the most, and the tick at which it was first seen. */
  private long best;

  private long bestTick;

  /** The latest time, and the tick at which it was first seen. */
  private long latest;

  private long latestTick;

  /**
   * Takes in a time of the cdc-consumer's.
   *
   * @param askedTick when it was asked for; a reply that was merely slow is no step back
   */
  public synchronized void note(long time, long askedTick, long tick) {
    boolean steppedBack = time < latest && askedTick - latestTick >= 0;
    boolean startsAnew = !hasSeenAny || steppedBack;
    if (startsAnew || time > latest) {
      latest = time;
      latestTick = tick;
    }
    if (startsAnew || time > earliestAt(tick) || time - best > MEMORY_MILLIS) {
      best = time;
      bestTick = tick;
    }
    hasSeenAny = true;
  }

  /** Returns a time that the clock has reached by this tick; 0 before any was seen. */
  public synchronized long earliestAt(long tick) {
    long elapsed = NANOSECONDS.toMillis(tick - bestTick);
    return hasSeenAny ? best + elapsed - elapsed / DRIFT : 0;
  }
}
