package dev.freshet.core.entry;

import dev.freshet.core.mark.Mark;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import net.jpountz.lz4.LZ4CompressorWithLength;
import net.jpountz.lz4.LZ4DecompressorWithLength;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import org.jspecify.annotations.Nullable;

/**
 * A loaded value, or the knowledge that there is none. The layout is in docs/formats.md.
 *
 * <p>An instance always wraps bytes whose checksum is right. The payload is unpacked only on
 * demand, so that the work falls to the reader's thread and not to a network thread.
 */
public final class CacheEntry {
  /** The limit on a value before compression. */
  public static final int LARGEST_VALUE_BYTES = 64 << 20;

  /** The expiry of an entry that has none. */
  public static final long NEVER = 0xFFFF_FFFF_FFFFL;

  /** The origin of an entry that any reader may be served. */
  public static final long ANY_ORIGIN = 0;

  /** The header tells one fill from another, as the lease script needs to. */
  static final int HEADER_BYTES = 28;

  /** That of an entry which is tied to an origin. */
  static final int LONGEST_HEADER_BYTES = HEADER_BYTES + Long.BYTES;

  /** One byte of LZ4 yields no more than this many. */
  private static final long MOST_EXPANSION = 255;

  private static final byte VERSION = 1;

  /** Only tied entries have this version, so that a reader which cannot honour a tie misses. */
  private static final byte VERSION_WITH_ORIGIN = 2;

  private static final byte ABSENT = 0;
  private static final byte PLAIN = 1;
  private static final byte LZ4 = 2;
  private static final byte MANIFEST = 3;

  private static final int CHECKSUM_AT = 1;
  private static final int KIND_AT = 5;
  private static final int GENERATION_AT = 6;
  private static final int LOAD_AT = 14;
  private static final int EXPIRY_AT = 22;

  // The pure Java form checks its bounds, and loads no native library into the application.
  private static final LZ4Factory COMPRESSION = LZ4Factory.safeInstance();

  private final ByteBuffer bytes;

  private CacheEntry(byte[] bytes) {
    this.bytes = ByteBuffer.wrap(bytes);
  }

  /**
   * When and under what an entry was loaded. Times are milliseconds of the loader's wall clock.
   *
   * @param generation the one read before the load began, or {@link Mark#NO_GENERATION}
   * @param loadMillis how long the load took; at most 65,535 is stored
   * @param origin {@link #ANY_ORIGIN}, or the digest of the origin that the entry is tied to: it is
   *     then served only to readers whose own connections lead there
   */
  public record Header(
      long generation, long loadedAt, long loadMillis, long expiresAt, long origin) {
    /** The header of an entry that is tied to no origin. */
    public Header(long generation, long loadedAt, long loadMillis, long expiresAt) {
      this(generation, loadedAt, loadMillis, expiresAt, ANY_ORIGIN);
    }
  }

  /** Packs a value, or absence if it is null. It is compressed if that makes it smaller. */
  public static CacheEntry of(Header header, byte @Nullable [] value, long compressAboveBytes) {
    byte[] payload = value == null ? new byte[0] : value;
    byte kind = value == null ? ABSENT : PLAIN;
    if (payload.length > LARGEST_VALUE_BYTES) {
      throw new IllegalArgumentException(
          "the value has " + payload.length + " bytes, and the limit is 64 MiB");
    }
    if (payload.length > compressAboveBytes) {
      byte[] packed = new LZ4CompressorWithLength(COMPRESSION.fastCompressor()).compress(payload);
      if (packed.length < payload.length) {
        payload = packed;
        kind = LZ4;
      }
    }
    return pack(header, kind, payload);
  }

  /** Packs what stands for an entry that is kept in {@link ChunkStore}. */
  static CacheEntry manifest(Header header, byte[] payload) {
    return pack(header, MANIFEST, payload);
  }

  private static CacheEntry pack(Header header, byte kind, byte[] payload) {
    boolean tied = header.origin() != ANY_ORIGIN;
    byte version = tied ? VERSION_WITH_ORIGIN : VERSION;
    ByteBuffer out = ByteBuffer.allocate(headerBytes(version) + payload.length);
    out.put(version).putInt(0).put(kind).putLong(header.generation());
    out.putLong(header.loadedAt() << 16 | Math.min(header.loadMillis(), 0xFFFF));
    out.putShort((short) (header.expiresAt() >>> 32)).putInt((int) header.expiresAt());
    if (tied) {
      out.putLong(header.origin());
    }
    out.put(payload).putInt(CHECKSUM_AT, checksum(out.array()));
    return new CacheEntry(out.array());
  }

  /** Opens stored bytes; null if they are damaged or of a later version, which is a miss. */
  static @Nullable CacheEntry open(byte[] stored) {
    if (stored.length < HEADER_BYTES
        || (stored[0] != VERSION && stored[0] != VERSION_WITH_ORIGIN)
        || stored.length < headerBytes(stored[0])) {
      return null;
    }
    CacheEntry entry = new CacheEntry(stored);
    boolean knownKind = stored[KIND_AT] >= ABSENT && stored[KIND_AT] <= MANIFEST;
    return knownKind && entry.bytes.getInt(CHECKSUM_AT) == checksum(stored) ? entry : null;
  }

  /** Returns when and under what the entry was loaded. */
  public Header header() {
    long load = bytes.getLong(LOAD_AT);
    long expiresAt = bytes.getLong(EXPIRY_AT - 2) & 0xFFFF_FFFF_FFFFL;
    return new Header(
        bytes.getLong(GENERATION_AT), load >>> 16, load & 0xFFFF, expiresAt, origin());
  }

  /** Returns {@link Header#origin}. */
  public long origin() {
    return bytes.get(0) == VERSION ? ANY_ORIGIN : bytes.getLong(HEADER_BYTES);
  }

  /** Returns the same value under another header. */
  public CacheEntry with(Header header) {
    return pack(header, bytes.get(KIND_AT), payload());
  }

  /** Whether the loader found nothing. */
  public boolean isAbsent() {
    return bytes.get(KIND_AT) == ABSENT;
  }

  /** Whether it only lists the {@link ChunkStore} that hold the entry. */
  public boolean isManifest() {
    return bytes.get(KIND_AT) == MANIFEST;
  }

  /** Unpacks a fresh copy of the value; throws if the payload is not what its kind says. */
  public byte[] value() {
    byte[] stored = stored();
    if (isManifest()) {
      throw new IllegalStateException("A manifest holds no value");
    }
    if (stored[KIND_AT] != LZ4) {
      return payload();
    }
    int length = LZ4DecompressorWithLength.getDecompressedLength(stored, headerBytes(stored[0]));
    if (length < 0 || length > Math.min(LARGEST_VALUE_BYTES, MOST_EXPANSION * stored.length)) {
      throw new LZ4Exception("The entry claims a length that it cannot have");
    }
    int block = headerBytes(stored[0]) + Integer.BYTES;
    return COMPRESSION.safeDecompressor().decompress(stored, block, stored.length - block, length);
  }

  /** Whether both are absent or have one value, however packed. Neither may be a manifest. */
  public boolean holdsTheSameAs(CacheEntry other) {
    return isAbsent() == other.isAbsent() && Arrays.equals(value(), other.value());
  }

  byte[] payload() {
    return Arrays.copyOfRange(stored(), headerBytes(bytes.get(0)), stored().length);
  }

  @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps exactly one whole array.
  byte[] stored() {
    return bytes.array();
  }

  private static int headerBytes(byte version) {
    return version == VERSION ? HEADER_BYTES : LONGEST_HEADER_BYTES;
  }

  /**
   * From the second version on, it covers the version too, which decides where the value begins.
   */
  private static int checksum(byte[] stored) {
    CRC32C checksum = new CRC32C();
    if (stored[0] != VERSION) {
      checksum.update(stored[0]);
    }
    checksum.update(stored, KIND_AT, stored.length - KIND_AT);
    return (int) checksum.getValue();
  }
}
