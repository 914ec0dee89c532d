package dev.freshet.core.filter;

import dev.freshet.core.TextDigest;
import dev.freshet.core.key.EntryName;

/**
 * A key's position in a Bloom filter: its block, and two numbers from which all of its bits are
 * derived (Kirsch and Mitzenmacher, ESA 2006). Each number has 30 bits, so that the sums are exact
 * in Lua's doubles.
 */
public record BloomPosition(int block, int first, int step) {
  /**
   * The number of blocks in one cache's filter on one shard. Each block is a separate Redis key, so
   * that no key grows large.
   */
  public static final int BLOCKS = 16;

  private static final int MASK = (1 << 30) - 1;

  /** Hashes a key. This is a stored format. */
  public static BloomPosition of(EntryName name) {
    long hash = TextDigest.hash(name.text());
    return new BloomPosition((int) (hash >>> 60), (int) (hash >>> 30) & MASK, (int) hash & MASK);
  }

  /**
   * Returns the bit that hash function {@code index} selects. The Lua scripts use the same formula.
   * Without the square, a step of 0 would select the same bit every time.
   */
  int bit(int index, int bits) {
    return (int) ((first + (long) index * step + (long) index * index) % bits);
  }
}
