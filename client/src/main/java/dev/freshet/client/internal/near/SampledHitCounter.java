package dev.freshet.client.internal.near;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/**
 * Counts the hits on one near value. A write for each would make the readers' cores contend, so
 * once they are many, one in so many is drawn to stand for the rest. It is a superclass to spare a
 * hit the way to another object.
 */
public abstract class SampledHitCounter {
  /** At least this many draws make up a count, which so is within about a quarter of the truth. */
  private static final int LEAST_DRAWS = 16;

  /** A key that is hot in this process alone needs only a rough count. */
  private static final int LEAST_ROUGH_DRAWS = 4;

  /** Even drawing is a twentieth of a hit, so a rough count draws in one millisecond of so many. */
  private static final int ROUGH_STRIDE = 16;

  private static final long RECENT_MILLIS = 250;

  private static final AtomicIntegerFieldUpdater<SampledHitCounter> HITS =
      AtomicIntegerFieldUpdater.newUpdater(SampledHitCounter.class, "hits");

  @SuppressWarnings("UnusedVariable") // It is reached through HITS.
  private volatile int hits;

  // Both are powers of two. Readers race to write them, and any of their values gives a fair count.
  private volatile int weight = 1;
  private volatile int stride = 1;

  public final void countHit(long now) {
    int millis = stride;
    if ((now & (millis - 1)) == 0) {
      draw(millis);
    }
  }

  /**
   * Returns the hits since the last call, and expects as many until the next. Those that came too
   * long ago are dropped, or the leftovers of many processes could add up to a spike.
   *
   * @param plenty from how many a rough count will do
   */
  public final int takeHits(long millisSinceLastCall, int plenty) {
    int counted = HITS.getAndSet(this, 0);
    int taken = millisSinceLastCall > RECENT_MILLIS ? 0 : counted;
    boolean rough = taken >= Math.max(plenty, 4 * ROUGH_STRIDE * LEAST_ROUGH_DRAWS);
    stride = rough ? ROUGH_STRIDE : 1;
    weight = weightFor(taken, rough ? ROUGH_STRIDE * LEAST_ROUGH_DRAWS : LEAST_DRAWS);
    return taken;
  }

  private void draw(int millis) {
    int stands = weight;
    if ((ThreadLocalRandom.current().nextInt() & (stands - 1)) == 0) {
      int heavier = weightFor(HITS.addAndGet(this, stands * millis), millis * LEAST_DRAWS);
      if (heavier > stands) {
        weight = heavier;
      }
    }
  }

  private static int weightFor(int count, int draws) {
    return Math.max(1, Integer.highestOneBit(count / draws));
  }
}
