package dev.freshet.client;

import dev.freshet.core.entry.Stored;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Link;
import java.util.concurrent.CompletableFuture;

/** What a key held, and a mark that was read before that from the same server (rule 4). */
record Sighting(Link link, Mark mark, Stored stored) {
  /** Reads the key, behind a mark that this thread has already asked this link for. */
  static CompletableFuture<Sighting> after(CompletableFuture<Mark> mark, Link link, Key<?> key) {
    return mark.thenCombine(
        Stored.read(link, key.redisKey()),
        (earlier, stored) -> new Sighting(link, earlier, stored));
  }
}
