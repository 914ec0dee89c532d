package dev.freshet.core.filter;

import dev.freshet.core.TextDigest;
import dev.freshet.core.key.EntryName;

/**
 * Where a key lies in a filter: its block, and two numbers from which its bits follow. They have 30
 * bits each, so that Lua's doubles hold every sum. Kirsch and Mitzenmacher, ESA 2006.
 */
public record BloomPosition(int block, int first, int step) {
  /** Of one cache on one shard. Each is a key of its own, so that none grows large. */
  public static final int BLOCKS = 16;

  private static final int MASK = (1 << 30) - 1;

  /** Hashes a key. This is a stored format. */
  public static BloomPosition of(EntryName name) {
    long hash = TextDigest.hash(name.text());
    return new BloomPosition((int) (hash >>> 60), (int) (hash >>> 30) & MASK, (int) hash & MASK);
  }

  /** The scripts reckon the same. The square keeps a step of nothing from naming only one bit. */
  int bit(int index, int bits) {
    return (int) ((first + (long) index * step + (long) index * index) % bits);
  }
}
