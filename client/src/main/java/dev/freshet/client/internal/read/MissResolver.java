package dev.freshet.client.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.MarkedRead;
import dev.freshet.client.internal.freshness.MarkedReader;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.load.EntryFiller;
import dev.freshet.client.internal.load.EntryLoader;
import dev.freshet.client.internal.load.LoadClaim;
import dev.freshet.client.internal.state.CacheState;
import dev.freshet.client.internal.state.RedisBackend;
import dev.freshet.client.internal.stats.CacheStats;
import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.entry.LoadHandOff;
import dev.freshet.core.mark.Mark;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Gets the values of the keys that one read has missed, in rounds. A round looks at each key again,
 * and takes the leases that are free. Those keys are loaded together, while the rest wait for their
 * holders and go into the next round. No load waits for another key, so flights cannot deadlock.
 */
final class MissResolver<K> {
  private static final Duration SHORTEST_POLL = Duration.ofMillis(2);
  private static final Duration LONGEST_POLL = Duration.ofMillis(50);

  private final CacheState cache;
  private final RedisBackend backend;
  private final EntryFiller filler;
  private final MarkedReader entries;
  private final FreshnessRequirement requirement;
  private final EntryLoader<K> loader;

  MissResolver(CacheState cache, RedisBackend backend, ReadRequest<K> request) {
    this.cache = cache;
    this.backend = backend;
    this.filler = new EntryFiller(cache, backend);
    this.entries = new MarkedReader(backend.shards(), cache.marks());
    this.requirement = request.requirement();
    this.loader = request.loader();
  }

  /** Sees to it that each key gets an answer that the need accepts, or a failure. */
  @SuppressWarnings("FutureReturnValueIgnored") // Either outcome is passed on to the keys.
  void round(List<PendingMiss<K>> keys) {
    long began = cache.time().tick();
    Futures.all(keys.stream().map(pending -> consult(pending, began)).toList())
        .thenAccept(claims -> loadOrWait(keys, claims))
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                keys.forEach(pending -> pending.answer.completeExceptionally(failure));
              }
            });
  }

  /** Answers the key, or claims it, or does neither if another process is loading it. */
  private CompletableFuture<Optional<LoadClaim<K>>> consult(PendingMiss<K> pending, long began) {
    Optional<LoadClaim<K>> unleased = Optional.of(LoadClaim.withoutLease(pending.key, Mark.NONE));
    if (pending.withoutRedis) {
      cache.stats().refused(CacheStats.FillFailure.UNAVAILABLE);
      return completedFuture(unleased);
    }
    EntryLocation place = pending.key.place();
    if (pending.alone) {
      // The mark tells whether the loader's connections have come to lead to the right place.
      return entries
          .readMark(place)
          .thenApply(mark -> Optional.of(LoadClaim.withoutLease(pending.key, mark)))
          .exceptionally(reported -> unleased);
    }
    return entries
        .readWithMarkAfter(began, place)
        .thenCompose(
            markedRead ->
                find(pending, markedRead)
                    .thenCompose(
                        found -> {
                          found.ifPresent(pending.answer::complete);
                          return found.isPresent()
                              ? completedFuture(Optional.empty())
                              : claim(pending, markedRead);
                        }))
        .exceptionally(
            failure -> {
              filler.noteRefusal(failure);
              return unleased;
            });
  }

  /** Looks at the entry, and then at what earlier holders have handed off. */
  private CompletableFuture<Optional<ReadResult>> find(
      PendingMiss<K> pending, MarkedRead markedRead) {
    CompletableFuture<Optional<ReadResult>> found =
        judge(pending, pending.key.place(), markedRead, markedRead.mark());
    for (LoadHandOff handOff : pending.handOffs()) {
      found =
          found.thenCompose(
              answer ->
                  answer.isPresent()
                      ? completedFuture(answer)
                      : collect(pending, handOff, markedRead.mark()));
    }
    return found;
  }

  private CompletableFuture<Optional<ReadResult>> collect(
      PendingMiss<K> pending, LoadHandOff handOff, Mark ofKey) {
    EntryLocation place = EntryLocation.of(handOff.key());
    return entries
        .readUnmarked(place)
        .thenCompose(
            markedRead -> {
              if (markedRead.stored().entry() != null) {
                pending.forget(handOff);
              }
              return judge(pending, place, markedRead, ofKey);
            })
        // It may lie on a shard that is down, while the key's own is up.
        .exceptionally(failure -> Optional.empty());
  }

  private CompletableFuture<Optional<ReadResult>> judge(
      PendingMiss<K> pending, EntryLocation place, MarkedRead markedRead, Mark ofKey) {
    ReadResult hit = cache.freshness().judge(markedRead, pending.key.shape(), requirement);
    if (hit == null || hit.entry().header().equals(pending.torn)) {
      return completedFuture(Optional.empty());
    }
    if (loader.origin().admit(hit) != null) {
      return whole(pending, place, hit);
    }
    // Without this probe, each process would load the key again after its own or the database's
    // start.
    return loader
        .probeOrigin(requirement.startTick(), ofKey)
        .thenCompose(
            probed ->
                loader.origin().admit(hit) != null
                    ? whole(pending, place, hit)
                    : completedFuture(Optional.empty()));
  }

  private CompletableFuture<Optional<ReadResult>> whole(
      PendingMiss<K> pending, EntryLocation place, ReadResult hit) {
    return backend
        .whole(place, hit)
        .thenApply(
            whole -> {
              if (whole.isEmpty()) {
                pending.torn = hit.entry().header();
              }
              return whole;
            });
  }

  private CompletableFuture<Optional<LoadClaim<K>>> claim(
      PendingMiss<K> pending, MarkedRead markedRead) {
    markedRead.stored().handOff(pending.key.redisKey()).ifPresent(pending::watch);
    Lease lease = Lease.on(markedRead.link(), pending.key.place());
    return lease
        .take(markedRead.stored())
        .thenApply(
            taken ->
                taken
                    ? Optional.of(LoadClaim.under(lease, pending.key, markedRead.mark()))
                    : Optional.of(LoadClaim.withoutLease(pending.key, markedRead.mark()))
                        .filter(own -> hasWaitedEnough(pending)));
  }

  /** The time suffices for a holder to get its turn and load, and a dead one's lease to lapse. */
  private boolean hasWaitedEnough(PendingMiss<K> pending) {
    Duration patience = cache.tuning().loadTimeout().multipliedBy(2).plus(Lease.TERM);
    return pending.hasSeenEnoughHolders()
        || cache.time().since(requirement.startTick()).compareTo(patience) > 0;
  }

  private void loadOrWait(List<PendingMiss<K>> keys, List<Optional<LoadClaim<K>>> claims) {
    Iterator<CompletableFuture<ReadResult>> loads =
        filler.load(loader, claims.stream().flatMap(Optional::stream).toList()).iterator();
    List<PendingMiss<K>> waiting = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      if (claims.get(i).isPresent()) {
        Futures.pass(loads.next(), keys.get(i).answer);
      } else if (!keys.get(i).answer.isDone()) {
        waiting.add(keys.get(i));
      }
    }
    if (!waiting.isEmpty()) {
      waitForHolders(waiting);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A round passes its own failures on.
  private void waitForHolders(List<PendingMiss<K>> keys) {
    Duration waited = cache.time().since(requirement.startTick());
    Duration pause =
        Collections.min(List.of(SHORTEST_POLL.plus(waited.dividedBy(20)), LONGEST_POLL));
    cache.time().after(pause).thenRun(() -> round(keys));
  }
}
