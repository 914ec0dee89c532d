package dev.freshet.core.filter;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.freshet.core.redis.RandomTokens;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** A block of a filter while a scan fills it in memory. The layout is in docs/formats.md. */
public final class BloomBlock {
  /** It must cross a connection that others share, within their timeout. */
  public static final int MOST_BYTES = 4 << 20;

  private static final int HEADER_BYTES = 42;
  private static final byte VERSION = 1;
  private static final int ROOM_AT = 6;

  /** A block is made for half as many keys again as there are, and for at least this many more. */
  private static final int LEAST_ROOM = 256;

  private final int hashes;
  private final int bits;
  private final byte[] header;
  private final byte[] bytes;
  private final boolean tooSmall;
  private long room;

  /** Sizes a block for the keys that there are, and some growth. */
  public BloomBlock(long keys, double falsePositives, long generation) {
    this.hashes = hashesFor(falsePositives);
    this.room = keys + Math.max(LEAST_ROOM, keys / 2);
    double bytesPerKey = hashes / Math.log(2) / Byte.SIZE;
    this.tooSmall = keys * bytesPerKey > MOST_BYTES;
    int length = (int) Math.min(MOST_BYTES, Math.ceil(room * bytesPerKey));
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

  /** Sets a key's bits, in the order in which Redis counts them. */
  public void add(BloomPosition probe) {
    room--;
    for (int i = 0; i < hashes; i++) {
      int bit = probe.bit(i, bits);
      bytes[HEADER_BYTES + bit / Byte.SIZE] |= (byte) (0x80 >>> (bit % Byte.SIZE));
    }
  }

  /** Whether the limit on its size makes it err more often than was asked for. */
  public boolean isTooSmall() {
    return tooSmall;
  }

  /** With half of its bits set, as when it is full, each hash halves a block's false positives. */
  static int hashesFor(double falsePositives) {
    return (int) Math.ceil(-Math.log(falsePositives) / Math.log(2));
  }

  byte[] header() {
    return header.clone();
  }

  int length() {
    return bytes.length;
  }

  /** Returns what must be ORed with the begun block: the scan's bits, and the room that is left. */
  byte[] findings() {
    ByteBuffer.wrap(bytes).putInt(ROOM_AT, (int) Math.max(-1, Math.min(room, Integer.MAX_VALUE)));
    return bytes;
  }
}
