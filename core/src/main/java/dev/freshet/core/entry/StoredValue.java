package dev.freshet.core.entry;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a read found under an entry's key, with any lease in front of the entry set aside. */
public final class StoredValue {
  /** A lease is the letter L, a token of 16 characters and a deadline of 13 digits. */
  private static final int LEASE_BYTES = 30;

  private static final int TOKEN_BYTES = 16;

  private final byte[] bytes;
  private final @Nullable CacheEntry entry;
  private final @Nullable String holder;

  private StoredValue(byte[] bytes, @Nullable String holder) {
    this.bytes = bytes;
    this.holder = holder;
    this.entry = CacheEntry.open(bytes);
  }

  /** Opens the reply to a read. */
  public static StoredValue of(byte @Nullable [] reply) {
    if (reply == null) {
      return new StoredValue(new byte[0], null);
    }
    boolean leased = reply.length >= LEASE_BYTES && reply[0] == 'L';
    return leased
        ? new StoredValue(
            Arrays.copyOfRange(reply, LEASE_BYTES, reply.length),
            new String(reply, 1, TOKEN_BYTES, US_ASCII))
        : new StoredValue(reply, null);
  }

  /** Returns the entry; null if there is none, or none that can be decoded. */
  public @Nullable CacheEntry entry() {
    return entry;
  }

  /** Whether anyone has taken the key's lease, even if it has lapsed since. */
  public boolean isLeased() {
    return holder != null;
  }

  /**
   * Returns where the holder of the key's lease would leave a refused fill; empty if it has none.
   */
  public Optional<LoadHandOff> handOff(byte[] key) {
    return Optional.ofNullable(holder).map(token -> new LoadHandOff(key, token));
  }

  /** Returns bytes that differ once the key has been filled again. */
  byte[] identity() {
    return Arrays.copyOf(bytes, Math.min(bytes.length, CacheEntry.HEADER_BYTES));
  }
}
