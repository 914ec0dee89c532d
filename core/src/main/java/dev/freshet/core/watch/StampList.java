package dev.freshet.core.watch;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * What an entry depends on besides its own key: the stamps that its load took (rule 10), and the
 * names that the load looked up in the {@link WatchCatalog} (rule 11). Each row tag follows its
 * column's tag. Instances are immutable. The layout is in docs/formats.md.
 */
public final class StampList {
  /** The limit on an entry's stamps, and on its names. */
  public static final int MAX_ITEMS = 2_000;

  private static final int FIXED_BYTES = 2 * Long.BYTES + Short.BYTES;

  /** The limit on the encoded list. */
  public static final int MAX_BYTES = FIXED_BYTES + 3 * Long.BYTES * MAX_ITEMS;

  /** The list of an entry that depends on no stamp. */
  public static final StampList NONE = new StampList(0, 0, new long[0], new long[0]);

  private final long catalogDigest;
  private final long namesVersion;
  private final long[] names;

  /** Each tag's id, followed by its token. */
  private final long[] stamps;

  private StampList(long catalogDigest, long namesVersion, long[] names, long[] stamps) {
    this.catalogDigest = catalogDigest;
    this.namesVersion = namesVersion;
    this.names = names;
    this.stamps = stamps;
  }

  /**
   * Builds a list.
   *
   * @param catalog null if the load had none; no mark may then vouch for the entry
   * @param tokens each tag's {@link StampStore#tokenUnder token}, in order
   */
  public static StampList of(
      @Nullable WatchCatalog catalog, Set<Long> names, Map<Tag, Long> tokens) {
    if (names.size() > MAX_ITEMS || tokens.size() > MAX_ITEMS) {
      throw new IllegalArgumentException("an entry has at most " + MAX_ITEMS + " stamps and names");
    }
    long[] sorted = names.stream().mapToLong(Long::longValue).sorted().toArray();
    long[] stamps =
        tokens.entrySet().stream()
            .flatMapToLong(stamp -> LongStream.of(stamp.getKey().id(), stamp.getValue()))
            .toArray();
    return catalog == null
        ? new StampList(0, 0, sorted, stamps)
        : new StampList(catalog.digest(), catalog.versionOf(sorted), sorted, stamps);
  }

  public int size() {
    return stamps.length / 2;
  }

  public Tag tag(int index) {
    return new Tag(stamps[2 * index]);
  }

  public long token(int index) {
    return stamps[2 * index + 1];
  }

  /** Returns the digest of the catalog that the load used. */
  public long catalogDigest() {
    return catalogDigest;
  }

  /** Whether the load's names mean in this catalog what they meant to the load. */
  public boolean agreesWith(WatchCatalog catalog) {
    return catalog.versionOf(names) == namesVersion;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof StampList list
        && catalogDigest == list.catalogDigest
        && namesVersion == list.namesVersion
        && Arrays.equals(names, list.names)
        && Arrays.equals(stamps, list.stamps);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(stamps);
  }

  /** Returns the length of the stored form. */
  public int encodedBytes() {
    return FIXED_BYTES + Long.BYTES * (names.length + stamps.length);
  }

  /** Returns the stored form. */
  public byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(encodedBytes());
    out.putLong(catalogDigest).putLong(namesVersion).putShort((short) names.length);
    out.asLongBuffer().put(names).put(stamps);
    return out.array();
  }

  /** Reads all that remains of a buffer; null if that is not a list. */
  public static @Nullable StampList decode(ByteBuffer in) {
    if (in.remaining() < FIXED_BYTES || in.remaining() > MAX_BYTES) {
      return null;
    }
    long catalogDigest = in.getLong();
    long namesVersion = in.getLong();
    int nameCount = in.getShort();
    int stampBytes = in.remaining() - nameCount * Long.BYTES;
    if (nameCount < 0 || stampBytes <= 0 || stampBytes % (2 * Long.BYTES) != 0) {
      return null;
    }
    long[] names = new long[nameCount];
    long[] stamps = new long[stampBytes / Long.BYTES];
    in.asLongBuffer().get(names).get(stamps);
    return new StampList(catalogDigest, namesVersion, names, stamps);
  }
}
