package dev.freshet.core.entry;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The reply to a read of an entry's location, split into the lease and the entry behind it. Either
 * may be missing. The client decodes every reply with this class, and passes the result to {@link
 * Lease#take} after a miss.
 */
public final class StoredEntryAndLease {
  /** A lease is the letter L, a token of 16 characters and a deadline of 13 digits. */
  private static final int LEASE_BYTES = 30;

  private static final int TOKEN_BYTES = 16;

  private final byte[] bytes;
  private final @Nullable CacheEntry entry;
  private final @Nullable String leaseToken;

  private StoredEntryAndLease(byte[] bytes, @Nullable String leaseToken) {
    this.bytes = bytes;
    this.leaseToken = leaseToken;
    this.entry = CacheEntry.decode(bytes);
  }

  /** Decodes the reply to a read, which is null if Redis has nothing at the location. */
  public static StoredEntryAndLease of(byte @Nullable [] reply) {
    if (reply == null) {
      return new StoredEntryAndLease(new byte[0], null);
    }
    boolean leased = reply.length >= LEASE_BYTES && reply[0] == 'L';
    return leased
        ? new StoredEntryAndLease(
            Arrays.copyOfRange(reply, LEASE_BYTES, reply.length),
            new String(reply, 1, TOKEN_BYTES, US_ASCII))
        : new StoredEntryAndLease(reply, null);
  }

  /** Returns the entry; null if there is none, or none that can be decoded. */
  public @Nullable CacheEntry entry() {
    return entry;
  }

  /** Whether anyone has taken the key's lease, even if the lease has expired since. */
  public boolean isLeased() {
    return leaseToken != null;
  }

  /**
   * Returns where the lease's holder would leave its result if its fill is refused; empty if there
   * is no lease.
   */
  public Optional<RefusedFillHandOff> handOff(byte[] key) {
    return Optional.ofNullable(leaseToken).map(token -> new RefusedFillHandOff(key, token));
  }

  /**
   * Returns the entry's header bytes, which change with every fill. The lease scripts compare them
   * with what Redis holds.
   */
  byte[] headerBytes() {
    return Arrays.copyOf(bytes, Math.min(bytes.length, CacheEntry.HEADER_BYTES));
  }
}
