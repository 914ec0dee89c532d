package dev.freshet.client.internal.freshness;

import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.entry.StoredValue;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardConnection;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a place held, and a mark that was read before that from the same server (rule 4).
 *
 * @param reservation the place in the near cache that was reserved before the read (rule 6)
 */
public record MarkedRead(ShardConnection link, Mark mark, StoredValue stored, @Nullable NearReservation reservation) {
  /** Reads a place, behind a mark that this link has already been asked for. */
  public static CompletableFuture<MarkedRead> after(
      CompletableFuture<Mark> mark, ShardConnection link, EntryLocation place, @Nullable NearReservation reservation) {
    return mark.thenCombine(
        place.read(link),
        (earlier, reply) -> new MarkedRead(link, earlier, StoredValue.of(reply), reservation));
  }
}
