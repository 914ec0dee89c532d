package dev.freshet.client.internal.freshness;

import dev.freshet.core.entry.StoredEntryAndLease;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardConnection;
import org.jspecify.annotations.Nullable;

/**
 * What one location in Redis held, and a mark that was read before it from the same server (rule
 * 4). {@link MarkedReader} makes these.
 *
 * @param reservation the slot in the near cache that was reserved before the read (rule 6)
 */
public record MarkedRead(
    ShardConnection connection,
    Mark mark,
    StoredEntryAndLease stored,
    @Nullable NearCacheReservation reservation) {}
