package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Link;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/**
 * The last mark that each shard gave for one cache.
 *
 * <p>Rule 4: a caller asks for the mark, and then sends its read on the same link from the same
 * thread. Only marks that have arrived are shared, because another thread's request that is still
 * on its way could reach the server after this thread's read.
 */
final class Marks {
  private static final long LIFE_NANOS = Deployment.BEAT.toNanos();

  private final Fingerprint cache;
  private final Time time;
  private final ConcurrentMap<Link, Known> known = new ConcurrentHashMap<>();

  private record Known(CompletableFuture<Mark> mark, long askedTick) {}

  Marks(Fingerprint cache, Time time) {
    this.cache = cache;
    this.time = time;
  }

  /** Returns a mark that is at most a beat old, so that a flush shows as soon as a change does. */
  CompletableFuture<Mark> recent(Link link) {
    Known last = known.get(link);
    return last != null && time.tick() - last.askedTick() < LIFE_NANOS ? last.mark() : reread(link);
  }

  CompletableFuture<Mark> reread(Link link) {
    long askedTick = time.tick();
    return Mark.read(link, cache)
        .thenApply(
            mark -> {
              if (known.put(link, new Known(completedFuture(mark), askedTick)) == null) {
                known.keySet().removeIf(other -> !other.isOpen());
              }
              return mark;
            });
  }
}
