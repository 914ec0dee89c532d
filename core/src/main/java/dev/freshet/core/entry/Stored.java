package dev.freshet.core.entry;

import dev.freshet.core.redis.Link;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a read found under an entry's key, with any lease in front of it set aside. */
public final class Stored {
  /** A lease is the letter L, a token of 16 characters and a deadline of 13 digits. */
  private static final int LEASE_BYTES = 30;

  private final byte[] bytes;
  private final @Nullable Entry entry;

  private Stored(byte[] bytes) {
    this.bytes = bytes;
    this.entry = Entry.open(bytes);
  }

  /** Reads a key with one plain command. */
  public static CompletableFuture<Stored> read(Link link, byte[] key) {
    return link.call(redis -> redis.get(key)).thenApply(Stored::of);
  }

  static Stored of(byte @Nullable [] reply) {
    if (reply == null) {
      return new Stored(new byte[0]);
    }
    boolean leased = reply.length >= LEASE_BYTES && reply[0] == 'L';
    return new Stored(leased ? Arrays.copyOfRange(reply, LEASE_BYTES, reply.length) : reply);
  }

  /** Returns the entry; null if there is none, or none that can be decoded. */
  public @Nullable Entry entry() {
    return entry;
  }

  /** Returns bytes that differ once the key has been filled again. */
  byte[] identity() {
    return Arrays.copyOf(bytes, Math.min(bytes.length, Entry.HEADER_BYTES));
  }
}
