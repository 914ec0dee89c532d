package dev.freshet.client.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.freshness.FreshnessPolicy;
import dev.freshet.client.internal.freshness.MarkedRead;
import dev.freshet.client.internal.freshness.MarkedReader;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.load.EntryFiller;
import dev.freshet.client.internal.load.EntryLoader;
import dev.freshet.client.internal.load.LoadClaim;
import dev.freshet.client.internal.state.CacheState;
import dev.freshet.client.internal.state.RedisBackend;
import dev.freshet.client.internal.stats.CacheStats;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.ChunkStore;
import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.mark.Mark;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Reads the copies of hot keys, and renews them in the background.
 *
 * <p>A copy keeps the as-of that its entry had, and no mark advances it. So it keeps the bound even
 * if nobody deletes it. It is leased before the entry is read, and deleted after the entry is, so a
 * change that overtakes the copying revokes it. It carries the generation of the shard that it lies
 * on, so a flush ends it.
 */
final class HotKeyCopier<K> {
  /** However long the bound, a copy that a deletion has missed is not served for longer. */
  private static final Duration LONGEST_LIFE = Duration.ofSeconds(5);

  /** Of a life: the most that is added to it, and how much of it passes before a renewal. */
  private static final double SHARE = 0.25;

  private final CacheState cache;

  private final KeyEncoder<K> keys;
  private final EntryFiller filler;
  private final MarkedReader entries;
  private final long lifeMillis;
  private final Set<EntryLocation> renewing = ConcurrentHashMap.newKeySet();

  /** An entry, and its as-of by the clock that first told it. */
  private record OriginalEntry(CacheEntry entry, long asOf, boolean unvouched) {
    OriginalEntry(CacheEntry entry, long asOf, Mark judgedBy) {
      this(entry, asOf, judgedBy.isUnvouched(entry.header().generation()));
    }
  }

  HotKeyCopier(CacheState cache, RedisBackend backend, KeyEncoder<K> keys) {
    this.cache = cache;

    this.keys = keys;
    this.filler = new EntryFiller(cache, backend);
    this.entries = new MarkedReader(backend.shards(), cache.marks());
    this.lifeMillis = Math.min(cache.tuning().maxStaleness().toMillis(), LONGEST_LIFE.toMillis());
  }

  /** Never fails: the result is empty unless the copy is there and the need accepts it. */
  CompletableFuture<Optional<ReadResult>> read(
      EncodedKey<K> key, EntryLocation copy, ReadRequest<K> request) {
    return entries
        .read(copy)
        .thenApply(
            markedRead ->
                keys.confirm(key, markedRead.mark()) == key
                    ? judge(key, copy, request.loader(), markedRead)
                        .filter(request.requirement()::accepts)
                    : Optional.<ReadResult>empty())
        .exceptionally(reported -> Optional.empty());
  }

  private Optional<ReadResult> judge(
      EncodedKey<K> key, EntryLocation copy, EntryLoader<K> loader, MarkedRead markedRead) {
    ReadResult good = loader.origin().admit(cache.freshness().judgeCopy(markedRead, key.shape()));
    // Other variants keep a hash alive, and with it a lease that has lapsed.
    boolean free = !markedRead.stored().isLeased() || copy.isVariant();
    if (free && (good == null || isDue(good.entry()))) {
      renew(key, copy, loader, markedRead);
    }
    return Optional.ofNullable(good);
  }

  private boolean isDue(CacheEntry copy) {
    return copy.header().expiresAt() - cache.time().now() < lifeMillis * (1 - SHARE);
  }

  /** After a failure the lease stays, so that nobody tries again until the copy's key expires. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits; a failure is counted.
  private void renew(
      EncodedKey<K> key, EntryLocation copy, EntryLoader<K> loader, MarkedRead markedRead) {
    if (!renewing.add(copy)) {
      return;
    }
    Lease lease = Lease.on(markedRead.link(), copy);
    lease
        .take(markedRead.stored())
        .thenCompose(
            taken ->
                taken ? copyInto(lease, key, loader, markedRead.mark()) : completedFuture(false))
        .whenComplete(
            (done, failure) -> {
              renewing.remove(copy);
              if (failure != null) {
                cache.stats().failedRefreshes.increment();
              }
            });
  }

  /**
   * A missing entry is left to the readers to load. The entry is judged by a new mark, since one
   * from before a flush would let it into the generation after.
   */
  private CompletableFuture<Boolean> copyInto(
      Lease lease, EncodedKey<K> key, EntryLoader<K> loader, Mark mark) {
    long leasedAt = cache.time().tick();
    return entries
        .readWithMarkAfter(leasedAt, key.place())
        .thenApply(own -> original(key, own))
        .exceptionallyCompose(ownShardIsDown -> load(key, loader, lease, mark))
        .thenCompose(found -> found.map(each -> fill(lease, each, mark)).orElseGet(lease::release));
  }

  private Optional<OriginalEntry> original(EncodedKey<K> key, MarkedRead own) {
    FreshnessPolicy freshness = cache.freshness();
    return Optional.ofNullable(freshness.judge(own, key.shape(), freshness.withinBound()))
        .map(good -> new OriginalEntry(good.entry(), freshness.asTold(good), own.mark()));
  }

  private CompletableFuture<Optional<OriginalEntry>> load(
      EncodedKey<K> key, EntryLoader<K> loader, Lease lease, Mark mark) {
    if (!loader.loadsInBackground()) {
      // Its reader does not wait for the copy, and nobody else can run its loader.
      return completedFuture(Optional.empty());
    }
    CompletableFuture<ReadResult> load =
        filler.load(loader, List.of(LoadClaim.withoutLease(key, mark))).get(0);
    filler.renewUntil(load, Set.of(lease));
    return load.thenApply(
        loaded ->
            loaded.foreign()
                ? Optional.empty()
                : Optional.of(new OriginalEntry(loaded.entry(), loaded.asOf(), Mark.NONE)));
  }

  /** The bytes of a value in chunks are spread already. */
  private CompletableFuture<Boolean> fill(Lease lease, OriginalEntry original, Mark mark) {
    CacheEntry entry = original.entry();
    if (entry.isManifest() || ChunkStore.areNeededFor(entry)) {
      return completedFuture(false);
    }
    long ttl = (long) (lifeMillis * (1 + SHARE * cache.time().random()));
    long generation = original.unvouched() ? Mark.unvouched(mark.generation()) : mark.generation();
    CacheEntry.Header header =
        new CacheEntry.Header(
            generation, original.asOf(), 0, cache.time().now() + ttl, entry.origin());
    return lease
        .fill(entry.with(header), Duration.ofMillis(ttl))
        .thenApply(
            stored -> {
              if (!stored) {
                cache.stats().refused(CacheStats.FillFailure.INVALIDATED);
              }
              return stored;
            });
  }
}
