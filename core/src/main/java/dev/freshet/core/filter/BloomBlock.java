package dev.freshet.core.filter;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.freshet.core.redis.RandomTokens;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/**
 * One block of a {@link BloomFilter}, in memory, while the warmer's table scan fills it. Not
 * thread-safe. The layout is in docs/formats.md.
 */
public final class BloomBlock {
  /** A block is sent over a shared connection, and must not make other commands time out. */
  public static final int MAX_BYTES = 4 << 20;

  private static final int HEADER_BYTES = 42;
  private static final byte VERSION = 1;
  private static final int REMAINING_CAPACITY_AT = 6;

  /** A block is sized for 50% more keys than exist, and for at least this many more. */
  private static final int MIN_SPARE_KEYS = 256;

  private final int hashes;
  private final int bits;
  private final byte[] header;
  private final byte[] bytes;
  private final boolean tooSmall;
  private long remainingCapacity;

  /** Sizes a block for the existing keys, with room for growth. */
  public BloomBlock(long keys, double falsePositives, long generation) {
    this.hashes = hashesFor(falsePositives);
    this.remainingCapacity = keys + Math.max(MIN_SPARE_KEYS, keys / 2);
    double bytesPerKey = hashes / Math.log(2) / Byte.SIZE;
    this.tooSmall = keys * bytesPerKey > MAX_BYTES;
    int length = (int) Math.min(MAX_BYTES, Math.ceil(remainingCapacity * bytesPerKey));
    this.bits = length * Byte.SIZE;
    this.bytes = new byte[HEADER_BYTES + length];
    this.header =
        ByteBuffer.allocate(HEADER_BYTES)
            .put(VERSION)
            .put((byte) hashes)
            .putInt(bits)
            .putInt(0)
            .put((HexFormat.of().toHexDigits(generation) + RandomTokens.next()).getBytes(US_ASCII))
            .array();
  }

  /** Sets a key's bits, in the bit order of Redis's SETBIT. */
  public void add(BloomPosition position) {
    remainingCapacity--;
    for (int i = 0; i < hashes; i++) {
      int bit = position.bit(i, bits);
      bytes[HEADER_BYTES + bit / Byte.SIZE] |= (byte) (0x80 >>> (bit % Byte.SIZE));
    }
  }

  /** True if {@link #MAX_BYTES} makes the false-positive rate higher than was asked for. */
  public boolean isTooSmall() {
    return tooSmall;
  }

  /**
   * Returns the number of hash functions for a false-positive rate. A full block has half of its
   * bits set, so each hash function halves the rate.
   */
  static int hashesFor(double falsePositives) {
    return (int) Math.ceil(-Math.log(falsePositives) / Math.log(2));
  }

  byte[] header() {
    return header.clone();
  }

  int length() {
    return bytes.length;
  }

  /**
   * Returns the bytes to OR with the begun block in Redis: the scan's bits, and the number of keys
   * that still fit.
   */
  byte[] scannedBytes() {
    ByteBuffer.wrap(bytes)
        .putInt(
            REMAINING_CAPACITY_AT,
            (int) Math.max(-1, Math.min(remainingCapacity, Integer.MAX_VALUE)));
    return bytes;
  }
}
