package dev.freshet.client.internal.load;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.state.CacheState;
import dev.freshet.client.internal.state.RedisBackend;
import dev.freshet.client.internal.stats.CacheStats;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.ChunkStore;
import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.entry.LoadHandOff;
import dev.freshet.core.redis.RedisErrors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Loads claimed keys, renews their leases during the load, and stores each entry if its lease is
 * still there (rule 1). A change that arrives meanwhile deletes the lease, so the fill is refused.
 *
 * <p>Misses, early refreshes and the warmer all fill through here. No method blocks.
 */
public final class EntryFiller {
  /** Where the cache has no TTL. An invalidation leaves chunks behind, so they must expire. */
  private static final Duration LIFE_OF_CHUNKS = Duration.ofDays(1);

  private final CacheState cache;
  private final RedisBackend backend;

  public EntryFiller(CacheState cache, RedisBackend backend) {
    this.cache = cache;
    this.backend = backend;
  }

  /** Each result is the outcome of the claim's load, whatever became of its fill. */
  public <K> List<CompletableFuture<ReadResult>> load(
      EntryLoader<K> loader, List<LoadClaim<K>> claims) {
    return load(loader, claims, failure -> {});
  }

  /** Also tells of each fill that failed in Redis, before that claim's result. */
  public <K> List<CompletableFuture<ReadResult>> load(
      EntryLoader<K> loader, List<LoadClaim<K>> claims, Consumer<Throwable> onRefusal) {
    List<CompletableFuture<ReadResult>> loads = loader.load(claims);
    List<CompletableFuture<ReadResult>> answers = new ArrayList<>();
    Set<Lease> held = ConcurrentHashMap.newKeySet();
    for (int i = 0; i < claims.size(); i++) {
      CompletableFuture<ReadResult> load = loads.get(i);
      Lease lease = claims.get(i).lease();
      if (lease == null) {
        answers.add(load);
        continue;
      }
      held.add(lease);
      answers.add(
          settle(claims.get(i).key().place(), lease, load, onRefusal)
              .handle((ended, failure) -> held.remove(lease))
              .thenCompose(removed -> load));
    }
    if (!held.isEmpty()) {
      renewUntil(Futures.all(answers), held);
    }
    return answers;
  }

  /** Counts a result that Redis would not, or could not, take. */
  public void noteRefusal(Throwable failure) {
    backend.outageLog().report(failure);
    cache
        .stats()
        .refused(
            RedisErrors.isError(failure, "OOM")
                ? CacheStats.FillFailure.FULL
                : CacheStats.FillFailure.UNAVAILABLE);
  }

  private CompletableFuture<Boolean> settle(
      EntryLocation place,
      Lease lease,
      CompletableFuture<ReadResult> load,
      Consumer<Throwable> onRefusal) {
    return load.thenCompose(
            answer ->
                answer.foreign()
                    ? lease.release()
                    : fill(place, lease, answer.entry())
                        .whenComplete(
                            (stored, failure) -> {
                              if (failure != null) {
                                noteRefusal(failure);
                                onRefusal.accept(failure);
                              } else if (!stored) {
                                cache.stats().refused(CacheStats.FillFailure.INVALIDATED);
                                handOff(lease.handOff(), answer.entry());
                              }
                            }))
        .exceptionallyCompose(failure -> lease.release());
  }

  private CompletableFuture<Boolean> fill(EntryLocation place, Lease lease, CacheEntry entry) {
    long expiresAt = entry.header().expiresAt();
    Duration ttl =
        expiresAt == CacheEntry.NEVER
            ? Duration.ofMillis(cache.freshness().withJitter(LIFE_OF_CHUNKS))
            : Duration.ofMillis(Math.max(1, expiresAt - cache.time().now()));
    if (!ChunkStore.areNeededFor(entry)) {
      return expiresAt == CacheEntry.NEVER ? lease.fillForGood(entry) : lease.fill(entry, ttl);
    }
    // One who has lost the lease would write its chunks over those of a later fill.
    return lease
        .renew()
        .thenCompose(
            still ->
                still
                    ? backend
                        .chunks()
                        .split(place.stem(), entry, ttl)
                        .thenCompose(kept -> lease.fill(kept, ttl))
                    : completedFuture(false));
  }

  /** Large values are not handed off, since those of a busy key would pile up in Redis. */
  @SuppressWarnings("FutureReturnValueIgnored") // If it fails, waiters load in turn.
  private void handOff(LoadHandOff handOff, CacheEntry entry) {
    if (!ChunkStore.areNeededFor(entry)) {
      backend.shards().ask(handOff.key(), link -> handOff.leave(link, entry));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // If a renewal fails, the fill finds that out.
  public void renewUntil(CompletableFuture<?> end, Set<Lease> held) {
    Futures.unlessEnded(
        end,
        cache.time().after(Lease.TERM.dividedBy(3)),
        () -> {
          held.forEach(Lease::renew);
          renewUntil(end, held);
        });
  }
}
