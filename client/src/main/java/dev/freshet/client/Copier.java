package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.Errand;
import dev.freshet.core.entry.Chunks;
import dev.freshet.core.entry.Entry;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.entry.Place;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Link;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Reads the copies of hot keys, and renews them in the background.
 *
 * <p>A copy keeps the as-of that its entry had, and no mark advances it. So it keeps the bound even
 * if nobody deletes it. It is leased before the entry is read, and deleted after the entry is, so a
 * change that overtakes the copying revokes it. It carries the generation of the shard that it lies
 * on, so a flush ends it.
 */
final class Copier<K> {
  /** However long the bound, a copy that a deletion has missed is not served for longer. */
  private static final Duration LONGEST_LIFE = Duration.ofSeconds(5);

  /** Of a life: the most that is added to it, and how much of it passes before a renewal. */
  private static final double SHARE = 0.25;

  private final CacheState cache;
  private final Backend backend;
  private final Keys<K> keys;
  private final Filler<K> filler;
  private final long lifeMillis;
  private final Set<Place> renewing = ConcurrentHashMap.newKeySet();

  /** An entry, and its as-of by the clock that first told it. */
  private record Original(Entry entry, long asOf, boolean unvouched) {
    Original(Entry entry, long asOf, Mark judgedBy) {
      this(entry, asOf, judgedBy.isUnvouched(entry.header().generation()));
    }
  }

  Copier(CacheState cache, Backend backend, Keys<K> keys, Filler<K> filler) {
    this.cache = cache;
    this.backend = backend;
    this.keys = keys;
    this.filler = filler;
    this.lifeMillis = Math.min(cache.tuning().maxStaleness().toMillis(), LONGEST_LIFE.toMillis());
  }

  /** Never fails: the result is empty unless the copy is there and the need accepts it. */
  CompletableFuture<Optional<Answer>> read(Key<K> key, Place copy, Need need) {
    return sight(copy, cache.marks()::recent)
        .thenApply(
            sighting ->
                keys.confirm(key, sighting.mark()) == key
                    ? judge(key, copy, sighting).filter(need::accepts)
                    : Optional.<Answer>empty())
        .exceptionally(reported -> Optional.empty());
  }

  private Optional<Answer> judge(Key<K> key, Place copy, Sighting sighting) {
    Answer good = filler.originOf(key).admit(cache.rules().judgeCopy(sighting, key.shape()));
    // Other variants keep a hash alive, and with it a lease that has lapsed.
    boolean free = !sighting.stored().isLeased() || copy.isVariant();
    if (free && (good == null || isDue(good.entry()))) {
      renew(key, copy, sighting);
    }
    return Optional.ofNullable(good);
  }

  private boolean isDue(Entry copy) {
    return copy.header().expiresAt() - cache.time().now() < lifeMillis * (1 - SHARE);
  }

  /** After a failure the lease stays, so that nobody tries again until the copy's key expires. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits; a failure is counted.
  private void renew(Key<K> key, Place copy, Sighting sighting) {
    if (!renewing.add(copy)) {
      return;
    }
    Lease lease = Lease.on(sighting.link(), copy);
    lease
        .take(sighting.stored())
        .thenCompose(
            taken -> taken ? copyInto(lease, key, sighting.mark()) : completedFuture(false))
        .whenComplete(
            (done, failure) -> {
              renewing.remove(copy);
              if (failure != null) {
                cache.tally().failedRefreshes.increment();
              }
            });
  }

  /**
   * A missing entry is left to the readers to load. The entry is judged by a new mark, since one
   * from before a flush would let it into the generation after.
   */
  private CompletableFuture<Boolean> copyInto(Lease lease, Key<K> key, Mark mark) {
    long leasedAt = cache.time().tick();
    return sight(key.place(), link -> cache.marks().askedAfter(link, leasedAt))
        .thenApply(own -> original(key, own))
        .exceptionallyCompose(ownShardIsDown -> load(key, lease, mark))
        .thenCompose(found -> found.map(each -> fill(lease, each, mark)).orElseGet(lease::release));
  }

  private Optional<Original> original(Key<K> key, Sighting own) {
    Rules rules = cache.rules();
    return Optional.ofNullable(rules.judge(own, key.shape(), rules.withinBound()))
        .map(good -> new Original(good.entry(), rules.asTold(good), own.mark()));
  }

  private CompletableFuture<Optional<Original>> load(Key<K> key, Lease lease, Mark mark) {
    if (key.given() instanceof Errand) {
      // Its reader does not wait for the copy, and nobody else can run its loader.
      return completedFuture(Optional.empty());
    }
    CompletableFuture<Answer> load = filler.load(List.of(Claim.withoutLease(key, mark))).get(0);
    filler.renewUntil(load, Set.of(lease));
    return load.thenApply(
        loaded ->
            loaded.foreign()
                ? Optional.empty()
                : Optional.of(new Original(loaded.entry(), loaded.asOf(), Mark.NONE)));
  }

  /** The bytes of a value in chunks are spread already. */
  private CompletableFuture<Boolean> fill(Lease lease, Original original, Mark mark) {
    Entry entry = original.entry();
    if (entry.isManifest() || Chunks.areNeededFor(entry)) {
      return completedFuture(false);
    }
    long ttl = (long) (lifeMillis * (1 + SHARE * cache.time().random()));
    long generation = original.unvouched() ? Mark.unvouched(mark.generation()) : mark.generation();
    Entry.Header header =
        new Entry.Header(generation, original.asOf(), 0, cache.time().now() + ttl, entry.origin());
    return lease
        .fill(entry.with(header), Duration.ofMillis(ttl))
        .thenApply(
            stored -> {
              if (!stored) {
                cache.tally().refused(Tally.Refusal.INVALIDATED);
              }
              return stored;
            });
  }

  private CompletableFuture<Sighting> sight(
      Place place, Function<Link, CompletableFuture<Mark>> mark) {
    return backend
        .shards()
        .ask(place.key(), link -> Sighting.after(mark.apply(link), link, place, null));
  }
}
