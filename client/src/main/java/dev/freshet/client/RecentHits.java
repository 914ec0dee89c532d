package dev.freshet.client;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/**
 * Counts the hits on one near value. A write for each would make the readers' cores contend, so
 * once they are many, one in so many is drawn to stand for the rest. It is a superclass to spare a
 * hit the way to another object.
 */
abstract class RecentHits {
  /** At least this many draws make up a count, which so is within about a quarter of the truth. */
  private static final int LEAST_DRAWS = 16;

  private static final long RECENT_MILLIS = 250;

  private static final AtomicIntegerFieldUpdater<RecentHits> HITS =
      AtomicIntegerFieldUpdater.newUpdater(RecentHits.class, "hits");

  @SuppressWarnings("UnusedVariable") // It is reached through HITS.
  private volatile int hits;

  /** A power of two. Readers race to write it, and any of their values gives a fair count. */
  private volatile int weight = 1;

  final void countHit() {
    int stands = weight;
    if ((ThreadLocalRandom.current().nextInt() & (stands - 1)) == 0) {
      int heavier = weightFor(HITS.addAndGet(this, stands));
      if (heavier > stands) {
        weight = heavier;
      }
    }
  }

  /**
   * Returns the hits since the last call, and expects as many until the next. Those that came too
   * long ago are dropped, or the leftovers of many processes could add up to a spike.
   */
  final int takeHits(long millisSinceLastCall) {
    int counted = HITS.getAndSet(this, 0);
    int taken = millisSinceLastCall > RECENT_MILLIS ? 0 : counted;
    weight = weightFor(taken);
    return taken;
  }

  private static int weightFor(int count) {
    return Math.max(1, Integer.highestOneBit(count / LEAST_DRAWS));
  }
}
