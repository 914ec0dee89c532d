package dev.freshet.core.entry;

import dev.freshet.core.redis.ShardConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * The right to fill one entry. Taking a lease, loading, and filling while the lease is still held
 * is the only way to write an entry (rule 1). The lease is stored at the entry's own location, so
 * an invalidation revokes the lease by deleting the key.
 *
 * <p>The client takes leases for misses, early refreshes, warming and copies of hot keys. Any
 * thread may call the methods, and none blocks. A lease expires unless it is renewed, so a holder
 * that dies blocks other readers only briefly.
 */
public sealed interface Lease permits KeyLease, VariantLease {
  /** How long a lease lasts after it was taken or last renewed. */
  Duration TERM = Duration.ofSeconds(3);

  /** Prepares a lease that is not yet held. */
  static Lease on(ShardConnection connection, EntryLocation location) {
    return location.isVariant()
        ? new VariantLease(connection, location, connection.newLeaseToken())
        : new KeyLease(connection, location, connection.newLeaseToken());
  }

  /**
   * Takes the lease. The result is false if another reader holds the lease, or if the entry has
   * been filled since the caller read {@code seen}.
   */
  CompletableFuture<Boolean> take(StoredEntryAndLease seen);

  /** Makes the lease last for {@link #TERM} from now; false if the lease is gone. */
  CompletableFuture<Boolean> renew();

  /** Stores an entry and ends the lease; false, with nothing stored, if the lease is gone. */
  CompletableFuture<Boolean> fill(CacheEntry entry, Duration ttl);

  /** Like {@link #fill}, for an entry that has no TTL. */
  CompletableFuture<Boolean> fillWithoutTtl(CacheEntry entry);

  /** Gives up the lease, and keeps any earlier entry; false if the lease is gone. */
  CompletableFuture<Boolean> release();

  /** Returns where the holder leaves its result for waiting readers if its fill is refused. */
  RefusedFillHandOff handOff();
}
