package dev.freshet.core.entry;

import dev.freshet.core.redis.RandomTokens;
import dev.freshet.core.redis.ShardConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * The right to fill one place, held in that place so that an invalidation revokes it. It is the
 * only way into an entry (rule 1). A lease lapses unless it is renewed, so a dead holder blocks
 * nobody for long.
 */
public sealed interface Lease permits KeyLease, VariantLease {
  /** How long a lease lasts after it was taken or last renewed. */
  Duration TERM = Duration.ofSeconds(3);

  /** Prepares a lease that is not yet held. */
  static Lease on(ShardConnection link, EntryLocation place) {
    return place.isVariant()
        ? new VariantLease(link, place, RandomTokens.next())
        : new KeyLease(link, place, RandomTokens.next());
  }

  /** Takes the lease, unless another holds it or the place has been filled since it was seen. */
  CompletableFuture<Boolean> take(StoredValue seen);

  /** Extends the lease by a term; false if it is gone. */
  CompletableFuture<Boolean> renew();

  /** Stores an entry and ends the lease; false, with nothing stored, if the lease is gone. */
  CompletableFuture<Boolean> fill(CacheEntry entry, Duration ttl);

  /** Like {@link #fill}, for an entry that has no TTL. */
  CompletableFuture<Boolean> fillForGood(CacheEntry entry);

  /** Ends the lease and leaves any earlier entry; false if the lease is gone. */
  CompletableFuture<Boolean> release();

  /** Returns where those who wait on this lease look, should its fill be refused. */
  LoadHandOff handOff();
}
