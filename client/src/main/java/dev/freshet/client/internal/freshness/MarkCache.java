package dev.freshet.client.internal.freshness;

import dev.freshet.client.internal.redis.RedisOutageLog;
import dev.freshet.core.TimeSource;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.BeatClock;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.settings.DeploymentSettings;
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
public final class MarkCache {
  private static final long LIFE_NANOS = DeploymentSettings.BEAT.toNanos();

  private final Fingerprint cache;
  private final FreshnessPolicy freshness;
  private final ReferenceClock reference;
  private final RedisOutageLog outageLog;
  private final TimeSource time;
  private final DefinitionMismatchDetector mismatchDetector;
  private final ConcurrentMap<ShardConnection, MarkRequest> latest = new ConcurrentHashMap<>();

  private final ConcurrentMap<KeyShape, KeyShape> shapes = new ConcurrentHashMap<>();

  /** By each server's address, since a mark from the future may outlast a link. */
  private final ConcurrentMap<String, BeatClock> beatClocks = new ConcurrentHashMap<>();

  private record MarkRequest(CompletableFuture<Mark> mark, long tick) {}

  public MarkCache(
      Fingerprint cache,
      FreshnessPolicy freshness,
      ReferenceClock reference,
      RedisOutageLog outageLog,
      TimeSource time) {
    this.freshness = freshness;
    this.reference = reference;
    this.cache = cache;
    this.outageLog = outageLog;
    this.time = time;
    this.mismatchDetector = new DefinitionMismatchDetector(cache, time);
  }

  public DefinitionMismatchDetector mismatchDetector() {
    return mismatchDetector;
  }

  /** Returns a mark that is at most a beat old, so that a flush shows as soon as a change does. */
  public CompletableFuture<Mark> recent(ShardConnection link) {
    return askedAfter(link, time.tick() - LIFE_NANOS);
  }

  /** Never fails: a mark that cannot be read, as while its slot moves, vouches for nothing. */
  public CompletableFuture<Mark> askedAfter(ShardConnection link, long tick) {
    MarkRequest last = latest.get(link);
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
                  mismatchDetector.note(read);
                  return forReaders(read, link.shard(), now);
                })
            .exceptionally(
                failure -> {
                  outageLog.report(failure);
                  return Mark.NONE;
                });
    if (latest.put(link, new MarkRequest(mark, now)) == null) {
      latest.keySet().removeIf(other -> !other.isOpen());
    }
    return mark;
  }

  /** Whether a shard's marks have shown that the cdc-consumer's clock is ahead (rule 7). */
  public boolean areFromTheFuture(Shard shard) {
    BeatClock clock = beatClocks.get(shard.toString());
    return clock != null && freshness.isFromTheFuture(clock.earliestAt(time.tick()));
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
      if (freshness.agreesWithThisClock(read.time())
          && freshness.agreesWithThisClock(clock.earliestAt(time.tick()))) {
        reference.confirmOwnClock();
      }
    }
    long vouched = areFromTheFuture(shard) ? Mark.Coverage.NO_TIME : read.time();
    KeyShape shape = shapes.computeIfAbsent(read.shape(), same -> same);
    return new Mark(
        mark.generation(), new Mark.Coverage(vouched, shape), mark.omitted(), mark.origin());
  }
}
