package dev.freshet.client;

import dev.freshet.core.Time;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.BeatClock;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Shard;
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
  private final Rules rules;
  private final ReferenceClock reference;
  private final Outage outage;
  private final Time time;
  private final Agreement agreement;
  private final ConcurrentMap<Link, Asked> latest = new ConcurrentHashMap<>();

  private final ConcurrentMap<KeyShape, KeyShape> shapes = new ConcurrentHashMap<>();

  /** By each server's address, since a mark from the future may outlast a link. */
  private final ConcurrentMap<String, BeatClock> beatClocks = new ConcurrentHashMap<>();

  private record Asked(CompletableFuture<Mark> mark, long tick) {}

  Marks(Fingerprint cache, Rules rules, ReferenceClock reference, Outage outage, Time time) {
    this.rules = rules;
    this.reference = reference;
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
        reference
            .measureUnlessKnown(link)
            .thenCombine(
                Mark.read(link, cache),
                (measured, read) -> {
                  agreement.note(read);
                  return forReaders(read, link.shard(), now);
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

  /** Whether a shard's marks have shown that the cdc-consumer's clock is ahead (rule 7). */
  boolean areFromTheFuture(Shard shard) {
    BeatClock clock = beatClocks.get(shard.toString());
    return clock != null && rules.isFromTheFuture(clock.earliestAt(time.tick()));
  }

  /**
   * Takes the time out of a mark that only looks recent. Equal shapes become one object, since
   * every read compares them.
   */
  private Mark forReaders(Mark mark, Shard shard, long askedTick) {
    Mark.Coverage read = mark.coverage();
    if (read == null) {
      return mark;
    }
    if (read.hasTime()) {
      BeatClock clock = beatClocks.computeIfAbsent(shard.toString(), same -> new BeatClock());
      clock.note(read.time(), askedTick, time.tick());
      if (rules.agreesWithThisClock(read.time())
          && rules.agreesWithThisClock(clock.earliestAt(time.tick()))) {
        reference.confirmOwnClock();
      }
    }
    long vouched = areFromTheFuture(shard) ? Mark.Coverage.NO_TIME : read.time();
    KeyShape shape = shapes.computeIfAbsent(read.shape(), same -> same);
    return new Mark(
        mark.generation(), new Mark.Coverage(vouched, shape), mark.omitted(), mark.origin());
  }
}
