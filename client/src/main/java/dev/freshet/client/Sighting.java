package dev.freshet.client;

import dev.freshet.core.entry.Place;
import dev.freshet.core.entry.Stored;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Link;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a place held, and a mark that was read before that from the same server (rule 4).
 *
 * @param reservation the place in the near cache that was reserved before the read (rule 6)
 */
record Sighting(Link link, Mark mark, Stored stored, @Nullable NearReservation reservation) {
  /** Reads a place, behind a mark that this link has already been asked for. */
  static CompletableFuture<Sighting> after(
      CompletableFuture<Mark> mark, Link link, Place place, @Nullable NearReservation reservation) {
    return mark.thenCombine(
        place.read(link),
        (earlier, reply) -> new Sighting(link, earlier, Stored.of(reply), reservation));
  }
}
