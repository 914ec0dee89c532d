package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.Errand;
import dev.freshet.core.entry.Entry;
import dev.freshet.core.entry.Place;
import dev.freshet.core.filter.Filter;
import dev.freshet.core.settings.Tuning;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A read's first look at one key in Redis. A hot key goes into the near cache if it may, and is
 * otherwise read from its entry or a copy, at random. Either stands in for the other.
 */
final class Lookup<K> {
  private final CacheState cache;
  private final Backend backend;
  private final Keys<K> keys;
  private final Refresher<K> refresher;
  private final Copier<K> copier;
  private final LoaderOrigins origins;

  sealed interface Look<K> {}

  record Hit<K>(Answer answer) implements Look<K> {}

  record Miss<K>(Wanted<K> wanted) implements Look<K> {}

  Lookup(
      CacheState cache,
      Backend backend,
      Keys<K> keys,
      Refresher<K> refresher,
      Copier<K> copier,
      LoaderOrigins origins) {
    this.cache = cache;
    this.backend = backend;
    this.keys = keys;
    this.refresher = refresher;
    this.copier = copier;
    this.origins = origins;
  }

  CompletableFuture<Look<K>> of(Key<K> guess, Need need) {
    if (origins.of(guess.given()).isElsewhere()) {
      return completedFuture(new Miss<>(Wanted.alone(guess, false)));
    }
    cache.heat().count(guess.name(), 1);
    boolean staysHere = nearFor(guess) != null && backend.shards().mayTrack();
    byte[] copy = staysHere ? null : cache.heat().anyPlace(guess);
    return atCopy(guess, copy, need, () -> atEntry(guess, need, true));
  }

  private CompletableFuture<Look<K>> atCopy(
      Key<K> key, byte @Nullable [] copy, Need need, Supplier<CompletableFuture<Look<K>>> orElse) {
    return copy == null
        ? orElse.get()
        : copier
            .read(key, key.place().under(copy), need)
            .thenCompose(
                found -> {
                  if (found.isPresent()) {
                    return completedFuture(new Hit<>(found.get()));
                  }
                  return hasWaitedInVain(need) ? unanswered(key, need) : orElse.get();
                });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The last stage unwraps the nested future.
  private CompletableFuture<Look<K>> atEntry(Key<K> key, Need need, boolean guessed) {
    return sight(key)
        .handle(
            (sighting, failure) -> {
              if (failure != null) {
                byte[] copy = hasWaitedInVain(need) ? null : cache.heat().anyCopy(key);
                return atCopy(key, copy, need, () -> unanswered(key, need));
              }
              Key<K> confirmed = guessed ? keys.confirm(key, sighting.mark()) : key;
              return confirmed == key
                  ? judge(key, need, sighting)
                  : atEntry(confirmed, need, false);
            })
        .thenCompose(look -> look);
  }

  private CompletableFuture<Look<K>> unanswered(Key<K> key, Need need) {
    return completedFuture(new Miss<>(new Wanted<>(key, hasWaitedInVain(need))));
  }

  private boolean hasWaitedInVain(Need need) {
    return cache.time().since(need.startTick()).compareTo(backend.timeout()) >= 0;
  }

  private @Nullable NearCache nearFor(Key<K> key) {
    boolean wanted = cache.tuning().near() == Tuning.Near.ALL || cache.heat().isHot(key);
    return wanted ? cache.near() : null;
  }

  private CompletableFuture<Sighting> sight(Key<K> key) {
    NearCache near = nearFor(key);
    if (near == null) {
      return untracked(key.place());
    }
    if (cache.settings().bloom().isEmpty()) {
      return tracked(key, near);
    }
    // Nobody ever writes a key that the filter denies, so Redis would track it for good.
    return untracked(key.place())
        .thenCompose(
            first -> first.stored().entry() == null ? completedFuture(first) : tracked(key, near));
  }

  private CompletableFuture<Sighting> untracked(Place place) {
    return backend
        .shards()
        .ask(place.key(), link -> Sighting.after(cache.marks().recent(link), link, place, null));
  }

  private CompletableFuture<Sighting> tracked(Key<K> key, NearCache near) {
    return backend
        .shards()
        .askTracking(
            key.redisKey(),
            link -> {
              NearReservation reservation = near.reserve(keys.nearNameOf(key), key, link);
              return Sighting.after(cache.marks().recent(link), link, key.place(), reservation);
            });
  }

  private CompletableFuture<Look<K>> judge(Key<K> key, Need need, Sighting sighting) {
    LoaderOrigin origin = origins.of(key.given());
    return origin.isUnseen()
            && (sighting.stored().entry() != null || cache.settings().bloom().isPresent())
        ? origin
            .probeBeforeHit(key, sighting.mark())
            .thenCompose(probed -> judgeFor(origin, key, need, sighting))
        : judgeFor(origin, key, need, sighting);
  }

  private CompletableFuture<Look<K>> judgeFor(
      LoaderOrigin origin, Key<K> key, Need need, Sighting sighting) {
    if (origin.isElsewhere() || origin.needsProof(sighting.mark())) {
      return completedFuture(new Miss<>(Wanted.alone(key, false)));
    }
    Answer hit = origin.admit(cache.rules().judge(sighting, key.shape(), need));
    // A hot key's absence is better stored, so that it can be spread.
    if (hit == null
        && cache.settings().bloom().isPresent()
        && !cache.heat().isHot(key)
        && origin.admits(Entry.ANY_ORIGIN)) {
      return atFilter(key, need, sighting);
    }
    return backend
        .whole(key.place(), hit)
        .thenCompose(
            found -> {
              if (found.isEmpty()) {
                return completedFuture(new Miss<>(new Wanted<>(key, false)));
              }
              if (sighting.reservation() != null) {
                sighting.reservation().confirm(sighting.mark());
              }
              Look<K> look = new Hit<>(found.get());
              if (!cache.rules().isDueForRefresh(found.get().entry().header())) {
                return completedFuture(look);
              }
              CompletableFuture<?> refresh = refresher.refresh(key, sighting);
              return key.given() instanceof Errand
                  ? refresh.handle((done, counted) -> look)
                  : completedFuture(look);
            });
  }

  /** Asks on the link that read the mark, and after it (rule 4). A denial is never stored. */
  private CompletableFuture<Look<K>> atFilter(Key<K> key, Need need, Sighting sighting) {
    Look<K> miss = new Miss<>(new Wanted<>(key, false));
    Answer denial = cache.rules().denial(sighting.mark(), key.shape(), need);
    if (denial == null) {
      return completedFuture(miss);
    }
    return new Filter(sighting.link(), keys.fingerprint())
        .denies(key.name(), sighting.mark().generation())
        .<Look<K>>thenApply(denied -> denied ? new Hit<>(denial) : miss)
        .exceptionallyCompose(
            failure -> {
              backend.outage().report(failure);
              return unanswered(key, need);
            });
  }
}
