package dev.freshet.hotkeys;

import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * A key's reads, of which each counts half after every half-life. It is kept as the logarithm of
 * what it would have been worth in 1970, so scores compare at any time and need no upkeep. This is
 * forward decay: Cormode et al., ICDE 2009.
 */
record DecayingScore(double level) {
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
    return ByteBuffer.allocate(BYTES).put(VERSION).putDouble(level).array();
  }

  DecayingScore plus(long reads, long now) {
    return new DecayingScore(Math.log(reads(now) + reads) / Math.log(2) + halfLives(now));
  }

  double reads(long now) {
    return Math.pow(2, level - halfLives(now));
  }

  private static double halfLives(long time) {
    return (double) time / HALF_LIFE.toMillis();
  }
}
