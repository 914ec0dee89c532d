package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.entry.HandOff;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.entry.Place;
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
final class Flight<K> {
  private static final Duration SHORTEST_POLL = Duration.ofMillis(2);
  private static final Duration LONGEST_POLL = Duration.ofMillis(50);

  private final CacheState cache;
  private final Backend backend;
  private final Filler<K> filler;
  private final Need need;

  Flight(CacheState cache, Backend backend, Filler<K> filler, Need need) {
    this.cache = cache;
    this.backend = backend;
    this.filler = filler;
    this.need = need;
  }

  /** Sees to it that each key gets an answer that the need accepts, or a failure. */
  @SuppressWarnings("FutureReturnValueIgnored") // Either outcome is passed on to the keys.
  void round(List<Wanted<K>> keys) {
    long began = cache.time().tick();
    Futures.all(keys.stream().map(wanted -> consult(wanted, began)).toList())
        .thenAccept(claims -> loadOrWait(keys, claims))
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                keys.forEach(wanted -> wanted.answer.completeExceptionally(failure));
              }
            });
  }

  /** Answers the key, or claims it, or does neither if another process is loading it. */
  private CompletableFuture<Optional<Claim<K>>> consult(Wanted<K> wanted, long began) {
    Optional<Claim<K>> unleased = Optional.of(Claim.withoutLease(wanted.key, Mark.NONE));
    if (wanted.withoutRedis) {
      cache.tally().refused(Tally.Refusal.UNAVAILABLE);
      return completedFuture(unleased);
    }
    Place place = wanted.key.place();
    if (wanted.alone) {
      // The mark tells whether the loader's connections have come to lead to the right place.
      return backend
          .shards()
          .ask(place.key(), cache.marks()::recent)
          .thenApply(mark -> Optional.of(Claim.withoutLease(wanted.key, mark)))
          .exceptionally(reported -> unleased);
    }
    return backend
        .shards()
        .ask(
            place.key(),
            link -> Sighting.after(cache.marks().askedAfter(link, began), link, place, null))
        .thenCompose(
            sighting ->
                find(wanted, sighting)
                    .thenCompose(
                        found -> {
                          found.ifPresent(wanted.answer::complete);
                          return found.isPresent()
                              ? completedFuture(Optional.empty())
                              : claim(wanted, sighting);
                        }))
        .exceptionally(
            failure -> {
              filler.noteRefusal(failure);
              return unleased;
            });
  }

  /** Looks at the entry, and then at what earlier holders have handed off. */
  private CompletableFuture<Optional<Answer>> find(Wanted<K> wanted, Sighting sighting) {
    CompletableFuture<Optional<Answer>> found =
        judge(wanted, wanted.key.place(), sighting, sighting.mark());
    for (HandOff handOff : wanted.handOffs()) {
      found =
          found.thenCompose(
              answer ->
                  answer.isPresent()
                      ? completedFuture(answer)
                      : collect(wanted, handOff, sighting.mark()));
    }
    return found;
  }

  private CompletableFuture<Optional<Answer>> collect(
      Wanted<K> wanted, HandOff handOff, Mark ofKey) {
    Place place = Place.of(handOff.key());
    return backend
        .shards()
        .ask(place.key(), link -> Sighting.after(completedFuture(Mark.NONE), link, place, null))
        .thenCompose(
            sighting -> {
              if (sighting.stored().entry() != null) {
                wanted.forget(handOff);
              }
              return judge(wanted, place, sighting, ofKey);
            })
        // It may lie on a shard that is down, while the key's own is up.
        .exceptionally(failure -> Optional.empty());
  }

  private CompletableFuture<Optional<Answer>> judge(
      Wanted<K> wanted, Place place, Sighting sighting, Mark ofKey) {
    Answer hit = cache.rules().judge(sighting, wanted.key.shape(), need);
    if (hit == null || hit.entry().header().equals(wanted.torn)) {
      return completedFuture(Optional.empty());
    }
    return filler
        .originOf(wanted.key)
        .admitAfterProbe(hit, wanted.key, ofKey, need.startTick())
        .thenCompose(
            admitted ->
                admitted.isPresent() ? whole(wanted, place, hit) : completedFuture(admitted));
  }

  private CompletableFuture<Optional<Answer>> whole(Wanted<K> wanted, Place place, Answer hit) {
    return backend
        .whole(place, hit)
        .thenApply(
            whole -> {
              if (whole.isEmpty()) {
                wanted.torn = hit.entry().header();
              }
              return whole;
            });
  }

  private CompletableFuture<Optional<Claim<K>>> claim(Wanted<K> wanted, Sighting sighting) {
    sighting.stored().handOff(wanted.key.redisKey()).ifPresent(wanted::watch);
    Lease lease = Lease.on(sighting.link(), wanted.key.place());
    return lease
        .take(sighting.stored())
        .thenApply(
            taken ->
                taken
                    ? Optional.of(Claim.under(lease, wanted.key, sighting.mark()))
                    : Optional.of(Claim.withoutLease(wanted.key, sighting.mark()))
                        .filter(own -> hasWaitedEnough(wanted)));
  }

  /** The time suffices for a holder to get its turn and load, and a dead one's lease to lapse. */
  private boolean hasWaitedEnough(Wanted<K> wanted) {
    Duration patience = cache.tuning().loadTimeout().multipliedBy(2).plus(Lease.TERM);
    return wanted.hasSeenEnoughHolders()
        || cache.time().since(need.startTick()).compareTo(patience) > 0;
  }

  private void loadOrWait(List<Wanted<K>> keys, List<Optional<Claim<K>>> claims) {
    Iterator<CompletableFuture<Answer>> loads =
        filler.load(claims.stream().flatMap(Optional::stream).toList()).iterator();
    List<Wanted<K>> waiting = new ArrayList<>();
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
  private void waitForHolders(List<Wanted<K>> keys) {
    Duration waited = cache.time().since(need.startTick());
    Duration pause =
        Collections.min(List.of(SHORTEST_POLL.plus(waited.dividedBy(20)), LONGEST_POLL));
    cache.time().after(pause).thenRun(() -> round(keys));
  }
}
