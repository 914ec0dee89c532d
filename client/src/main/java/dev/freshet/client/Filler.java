package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.entry.Chunks;
import dev.freshet.core.entry.Entry;
import dev.freshet.core.entry.HandOff;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.entry.Place;
import dev.freshet.core.redis.Replies;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Loads claimed keys, keeps their leases meanwhile, and fills if they are still there (rule 1). */
final class Filler<K> {
  /** Where the cache has no TTL. An invalidation leaves chunks behind, so they must expire. */
  private static final Duration LIFE_OF_CHUNKS = Duration.ofDays(1);

  private final CacheState cache;
  private final Backend backend;
  private final Loading<K> loading;

  Filler(CacheState cache, Backend backend, Loading<K> loading) {
    this.cache = cache;
    this.backend = backend;
    this.loading = loading;
  }

  LoaderOrigin originOf(Key<K> key) {
    return loading.origins().of(key.given());
  }

  /** Each result is the outcome of the claim's load, whatever became of its fill. */
  List<CompletableFuture<Answer>> load(List<Claim<K>> claims) {
    return load(claims, failure -> {});
  }

  /** Also tells of each fill that failed in Redis, before that claim's result. */
  List<CompletableFuture<Answer>> load(List<Claim<K>> claims, Consumer<Throwable> onRefusal) {
    List<CompletableFuture<Answer>> loads = loading.load(claims);
    List<CompletableFuture<Answer>> answers = new ArrayList<>();
    Set<Lease> held = ConcurrentHashMap.newKeySet();
    for (int i = 0; i < claims.size(); i++) {
      CompletableFuture<Answer> load = loads.get(i);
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
  void noteRefusal(Throwable failure) {
    backend.outage().report(failure);
    cache
        .tally()
        .refused(Replies.isError(failure, "OOM") ? Tally.Refusal.FULL : Tally.Refusal.UNAVAILABLE);
  }

  private CompletableFuture<Boolean> settle(
      Place place, Lease lease, CompletableFuture<Answer> load, Consumer<Throwable> onRefusal) {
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
                                cache.tally().refused(Tally.Refusal.INVALIDATED);
                                handOff(lease.handOff(), answer.entry());
                              }
                            }))
        .exceptionallyCompose(failure -> lease.release());
  }

  private CompletableFuture<Boolean> fill(Place place, Lease lease, Entry entry) {
    long expiresAt = entry.header().expiresAt();
    Duration ttl =
        expiresAt == Entry.NEVER
            ? Duration.ofMillis(cache.rules().withJitter(LIFE_OF_CHUNKS))
            : Duration.ofMillis(Math.max(1, expiresAt - cache.time().now()));
    if (!Chunks.areNeededFor(entry)) {
      return expiresAt == Entry.NEVER ? lease.fillForGood(entry) : lease.fill(entry, ttl);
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
  private void handOff(HandOff handOff, Entry entry) {
    if (!Chunks.areNeededFor(entry)) {
      backend.shards().ask(handOff.key(), link -> handOff.leave(link, entry));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // If a renewal fails, the fill finds that out.
  void renewUntil(CompletableFuture<?> end, Set<Lease> held) {
    Futures.unlessEnded(
        end,
        cache.time().after(Lease.TERM.dividedBy(3)),
        () -> {
          held.forEach(Lease::renew);
          renewUntil(end, held);
        });
  }
}
