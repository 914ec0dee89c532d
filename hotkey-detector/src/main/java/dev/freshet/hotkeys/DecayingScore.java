package dev.freshet.hotkeys;

import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * A key's read count, in which the weight of each read halves every {@link #HALF_LIFE}.
 *
 * <p>The score is stored as the base-2 logarithm of what the count would have been worth in 1970.
 * So scores from different times can be compared directly, and need no update as time passes. This
 * is forward decay: Cormode et al., ICDE 2009.
 */
record DecayingScore(double log2Reads) {
  static final Duration HALF_LIFE = Duration.ofHours(6);
  static final DecayingScore NONE = new DecayingScore(Double.NEGATIVE_INFINITY);

  private static final byte VERSION = 1;
  private static final int BYTES = 1 + Double.BYTES;

  /** Returns {@link #NONE} if the bytes are damaged or of a later version. */
  static DecayingScore decode(byte[] bytes) {
    return bytes.length == BYTES && bytes[0] == VERSION
        ? new DecayingScore(ByteBuffer.wrap(bytes).getDouble(1))
        : NONE;
  }

  byte[] encode() {
    return ByteBuffer.allocate(BYTES).put(VERSION).putDouble(log2Reads).array();
  }

  DecayingScore plus(long reads, long now) {
    return new DecayingScore(Math.log(reads(now) + reads) / Math.log(2) + halfLives(now));
  }

  /** Returns the decayed read count at {@code now}, in epoch milliseconds. */
  double reads(long now) {
    return Math.pow(2, log2Reads - halfLives(now));
  }

  private static double halfLives(long time) {
    return (double) time / HALF_LIFE.toMillis();
  }
}
