package dev.freshet.client;

import dev.freshet.core.Time;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Link;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/**
 * The mark that each link was last asked for, about one cache.
 *
 * <p>Rule 4: a request is shared only once it has been handed to its link, which keeps the order.
 * So a read that follows on that link runs after it, even if the mark has yet to arrive.
 */
final class Marks {
  private static final long LIFE_NANOS = Deployment.BEAT.toNanos();

  private final Fingerprint cache;
  private final Outage outage;
  private final Time time;
  private final Agreement agreement;
  private final ConcurrentMap<Link, Asked> latest = new ConcurrentHashMap<>();

  private final ConcurrentMap<KeyShape, KeyShape> shapes = new ConcurrentHashMap<>();

  private record Asked(CompletableFuture<Mark> mark, long tick) {}

  Marks(Fingerprint cache, Outage outage, Time time) {
    this.cache = cache;
    this.outage = outage;
    this.time = time;
    this.agreement = new Agreement(cache, time);
  }

  Agreement agreement() {
    return agreement;
  }

  /** Returns a mark that is at most a beat old, so that a flush shows as soon as a change does. */
  CompletableFuture<Mark> recent(Link link) {
    return askedAfter(link, time.tick() - LIFE_NANOS);
  }

  /** Never fails: a mark that cannot be read, as while its slot moves, vouches for nothing. */
  CompletableFuture<Mark> askedAfter(Link link, long tick) {
    Asked last = latest.get(link);
    if (last != null && last.tick() - tick > 0) {
      return last.mark();
    }
    long now = time.tick();
    CompletableFuture<Mark> mark =
        Mark.read(link, cache)
            .thenApply(
                read -> {
                  agreement.note(read);
                  return sharingShape(read);
                })
            .exceptionally(
                failure -> {
                  outage.report(failure);
                  return Mark.NONE;
                });
    if (latest.put(link, new Asked(mark, now)) == null) {
      latest.keySet().removeIf(other -> !other.isOpen());
    }
    return mark;
  }

  /** Every read compares shapes, which is quick only if equal ones are one object. */
  private Mark sharingShape(Mark mark) {
    Mark.Coverage read = mark.coverage();
    if (read == null) {
      return mark;
    }
    KeyShape shape = shapes.computeIfAbsent(read.shape(), same -> same);
    return new Mark(
        mark.generation(), new Mark.Coverage(read.time(), shape), mark.omitted(), mark.origin());
  }
}
