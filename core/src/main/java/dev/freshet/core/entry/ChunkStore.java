package dev.freshet.core.entry;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import net.jpountz.xxhash.XXHash64;
import net.jpountz.xxhash.XXHashFactory;
import org.jspecify.annotations.Nullable;

/**
 * Stores an entry that is too large for one key as pieces under keys of their own, which a cluster
 * spreads. The entry's key then holds a manifest: its length and its hash.
 *
 * <p>A fill writes over the chunks of the last, so a value that changes often leaves no pile
 * behind. A reader may therefore meet chunks of two fills; the hash then fails, and it is a miss.
 */
public final class ChunkStore {
  static final int CHUNK_BYTES = 512 << 10;

  /** Other commands share the connections, and must not time out behind a whole value. */
  private static final int AT_A_TIME = 4;

  private static final XXHash64 HASH = XXHashFactory.safeInstance().hash64();

  private final Keyspace keyspace;
  private final Executor workers;

  /** Where chunks are kept. */
  public interface Keyspace {
    /** Returns a key's value, or null. */
    CompletableFuture<byte @Nullable []> get(byte[] key);

    /** Stores a value. */
    CompletableFuture<?> set(byte[] key, byte[] value, Duration ttl);
  }

  /** Whole values are copied and hashed by the workers, never on a network thread. */
  public ChunkStore(Keyspace keyspace, Executor workers) {
    this.keyspace = keyspace;
    this.workers = workers;
  }

  /** Whether an entry is too large for one key. */
  public static boolean areNeededFor(CacheEntry entry) {
    return entry.stored().length > CHUNK_BYTES;
  }

  /** Writes any chunks that an entry needs, and returns what to store under its key. */
  public CompletableFuture<CacheEntry> split(byte[] key, CacheEntry entry, Duration ttl) {
    if (!areNeededFor(entry)) {
      return completedFuture(entry);
    }
    byte[] whole = entry.stored();
    // They outlast the manifest, which is written later and which a lease may keep alive.
    Duration life = ttl.plus(Lease.TERM);
    return inTurns(
            0,
            count(whole.length),
            index ->
                keyspace.set(name(key, index), piece(whole, index), life).thenApply(ok -> true))
        .thenApplyAsync(
            written ->
                CacheEntry.manifest(
                    entry.header(),
                    ByteBuffer.allocate(Integer.BYTES + Long.BYTES)
                        .putInt(whole.length)
                        .putLong(hash(whole))
                        .array()),
            workers);
  }

  /**
   * Returns the entry itself or, for a manifest, the entry that it lists; empty if a chunk is
   * missing, damaged or of another fill. Memory is taken only as chunks arrive.
   */
  public CompletableFuture<Optional<CacheEntry>> join(byte[] key, CacheEntry entry) {
    if (!entry.isManifest()) {
      return completedFuture(Optional.of(entry));
    }
    ByteBuffer manifest = ByteBuffer.wrap(entry.payload());
    int length = manifest.remaining() == Integer.BYTES + Long.BYTES ? manifest.getInt() : 0;
    if (length <= CHUNK_BYTES
        || length > CacheEntry.LONGEST_HEADER_BYTES + CacheEntry.LARGEST_VALUE_BYTES) {
      return completedFuture(Optional.empty());
    }
    long hash = manifest.getLong();
    byte[][] pieces = new byte[count(length)][];
    return inTurns(
            0,
            pieces.length,
            index ->
                keyspace
                    .get(name(key, index))
                    .thenApply(
                        piece -> {
                          if (piece == null || piece.length != pieceLength(length, index)) {
                            return false;
                          }
                          pieces[index] = piece;
                          return true;
                        }))
        .thenApplyAsync(
            complete -> complete ? assemble(pieces, length, hash) : Optional.empty(), workers);
  }

  private static Optional<CacheEntry> assemble(byte[][] pieces, int length, long hash) {
    ByteBuffer whole = ByteBuffer.allocate(length);
    Arrays.stream(pieces).forEach(whole::put);
    return Optional.of(whole.array())
        .filter(bytes -> hash(bytes) == hash)
        .map(CacheEntry::open)
        .filter(entry -> !entry.isManifest());
  }

  /** Runs a step for each index, a few at a time, and stops after one that returns false. */
  private CompletableFuture<Boolean> inTurns(
      int from, int count, IntFunction<CompletableFuture<Boolean>> step) {
    if (from >= count) {
      return completedFuture(true);
    }
    return IntStream.range(from, Math.min(count, from + AT_A_TIME))
        .mapToObj(step)
        .reduce(completedFuture(true), (all, next) -> all.thenCombine(next, Boolean::logicalAnd))
        .thenComposeAsync(
            all -> all ? inTurns(from + AT_A_TIME, count, step) : completedFuture(false), workers);
  }

  private static byte[] name(byte[] key, int index) {
    return AuxiliaryKeys.of(key, "chunk" + index);
  }

  private static int count(int length) {
    return (length + CHUNK_BYTES - 1) / CHUNK_BYTES;
  }

  private static int pieceLength(int length, int index) {
    return Math.min(CHUNK_BYTES, length - index * CHUNK_BYTES);
  }

  private static byte[] piece(byte[] whole, int index) {
    int from = index * CHUNK_BYTES;
    return Arrays.copyOfRange(whole, from, from + pieceLength(whole.length, index));
  }

  private static long hash(byte[] whole) {
    return HASH.hash(whole, 0, whole.length, 0);
  }
}
