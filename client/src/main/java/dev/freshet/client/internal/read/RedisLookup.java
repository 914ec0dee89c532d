package dev.freshet.client.internal.read;

import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.MarkedRead;
import dev.freshet.client.internal.freshness.NearReservation;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.near.NearCache;
import dev.freshet.client.internal.origin.ReaderOrigin;
import dev.freshet.client.internal.origin.ReaderOrigins;
import dev.freshet.client.internal.state.CacheState;
import dev.freshet.client.internal.state.RedisBackend;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.Errand;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.filter.BloomFilter;
import dev.freshet.core.settings.CacheTuning;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A read's first look at one key in Redis. A hot key goes into the near cache if it may, and is
 * otherwise read from its entry or a copy, at random. Either stands in for the other.
 */
final class RedisLookup<K> {
  private final CacheState cache;
  private final RedisBackend backend;
  private final KeyEncoder<K> keys;
  private final EarlyRefresher<K> refresher;
  private final HotKeyCopier<K> copier;
  private final ReaderOrigins origins;

  sealed interface LookupResult<K> {}

  record Hit<K>(ReadResult answer) implements LookupResult<K> {}

  record Miss<K>(PendingMiss<K> pending) implements LookupResult<K> {}

  RedisLookup(
      CacheState cache,
      RedisBackend backend,
      KeyEncoder<K> keys,
      EarlyRefresher<K> refresher,
      HotKeyCopier<K> copier,
      ReaderOrigins origins) {
    this.cache = cache;
    this.backend = backend;
    this.keys = keys;
    this.refresher = refresher;
    this.copier = copier;
    this.origins = origins;
  }

  CompletableFuture<LookupResult<K>> of(EncodedKey<K> guess, FreshnessRequirement requirement) {
    if (origins.of(guess.given()).isElsewhere()) {
      return completedFuture(new Miss<>(PendingMiss.alone(guess, false)));
    }
    cache.hotKeyRouter().count(guess.name(), 1);
    boolean staysHere = nearFor(guess) != null && backend.shards().mayTrack();
    byte[] copy = staysHere ? null : cache.hotKeyRouter().anyPlace(guess);
    return atCopy(guess, copy, requirement, () -> atEntry(guess, requirement, true));
  }

  private CompletableFuture<LookupResult<K>> atCopy(
      EncodedKey<K> key, byte @Nullable [] copy, FreshnessRequirement requirement, Supplier<CompletableFuture<LookupResult<K>>> orElse) {
    return copy == null
        ? orElse.get()
        : copier
            .read(key, key.place().under(copy), requirement)
            .thenCompose(
                found -> {
                  if (found.isPresent()) {
                    return completedFuture(new Hit<>(found.get()));
                  }
                  return hasWaitedInVain(requirement) ? unanswered(key, requirement) : orElse.get();
                });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The last stage unwraps the nested future.
  private CompletableFuture<LookupResult<K>> atEntry(EncodedKey<K> key, FreshnessRequirement requirement, boolean guessed) {
    return sight(key)
        .handle(
            (markedRead, failure) -> {
              if (failure != null) {
                byte[] copy = hasWaitedInVain(requirement) ? null : cache.hotKeyRouter().anyCopy(key);
                return atCopy(key, copy, requirement, () -> unanswered(key, requirement));
              }
              EncodedKey<K> confirmed = guessed ? keys.confirm(key, markedRead.mark()) : key;
              return confirmed == key
                  ? judge(key, requirement, markedRead)
                  : atEntry(confirmed, requirement, false);
            })
        .thenCompose(look -> look);
  }

  private CompletableFuture<LookupResult<K>> unanswered(EncodedKey<K> key, FreshnessRequirement requirement) {
    return completedFuture(new Miss<>(new PendingMiss<>(key, hasWaitedInVain(requirement))));
  }

  private boolean hasWaitedInVain(FreshnessRequirement requirement) {
    return cache.time().since(requirement.startTick()).compareTo(backend.timeout()) >= 0;
  }

  private @Nullable NearCache nearFor(EncodedKey<K> key) {
    boolean wanted = cache.tuning().near() == CacheTuning.NearPolicy.ALL || cache.hotKeyRouter().isHot(key);
    return wanted ? cache.near() : null;
  }

  private CompletableFuture<MarkedRead> sight(EncodedKey<K> key) {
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

  private CompletableFuture<MarkedRead> untracked(EntryLocation place) {
    return backend
        .shards()
        .ask(place.key(), link -> MarkedRead.after(cache.marks().recent(link), link, place, null));
  }

  private CompletableFuture<MarkedRead> tracked(EncodedKey<K> key, NearCache near) {
    return backend
        .shards()
        .askTracking(
            key.redisKey(),
            link -> {
              NearReservation reservation = near.reserve(keys.nearNameOf(key), key, link);
              return MarkedRead.after(cache.marks().recent(link), link, key.place(), reservation);
            });
  }

  private CompletableFuture<LookupResult<K>> judge(EncodedKey<K> key, FreshnessRequirement requirement, MarkedRead markedRead) {
    ReaderOrigin origin = origins.of(key.given());
    return origin.isUnseen()
            && (markedRead.stored().entry() != null || cache.settings().bloom().isPresent())
        ? origin
            .probeBeforeHit(key, markedRead.mark())
            .thenCompose(probed -> judgeFor(origin, key, requirement, markedRead))
        : judgeFor(origin, key, requirement, markedRead);
  }

  private CompletableFuture<LookupResult<K>> judgeFor(
      ReaderOrigin origin, EncodedKey<K> key, FreshnessRequirement requirement, MarkedRead markedRead) {
    if (origin.isElsewhere() || origin.needsProof(markedRead.mark())) {
      return completedFuture(new Miss<>(PendingMiss.alone(key, false)));
    }
    ReadResult hit = origin.admit(cache.freshness().judge(markedRead, key.shape(), requirement));
    // A hot key's absence is better stored, so that it can be spread.
    if (hit == null
        && cache.settings().bloom().isPresent()
        && !cache.hotKeyRouter().isHot(key)
        && origin.admits(CacheEntry.ANY_ORIGIN)) {
      return atFilter(key, requirement, markedRead);
    }
    return backend
        .whole(key.place(), hit)
        .thenCompose(
            found -> {
              if (found.isEmpty()) {
                return completedFuture(new Miss<>(new PendingMiss<>(key, false)));
              }
              if (markedRead.reservation() != null) {
                markedRead.reservation().confirm(markedRead.mark());
              }
              LookupResult<K> look = new Hit<>(found.get());
              if (!cache.freshness().isDueForRefresh(found.get().entry().header())) {
                return completedFuture(look);
              }
              CompletableFuture<?> refresh = refresher.refresh(key, markedRead);
              return key.given() instanceof Errand
                  ? refresh.handle((done, counted) -> look)
                  : completedFuture(look);
            });
  }

  /** Asks on the link that read the mark, and after it (rule 4). A denial is never stored. */
  private CompletableFuture<LookupResult<K>> atFilter(EncodedKey<K> key, FreshnessRequirement requirement, MarkedRead markedRead) {
    LookupResult<K> miss = new Miss<>(new PendingMiss<>(key, false));
    ReadResult denial = cache.freshness().denial(markedRead.mark(), key.shape(), requirement);
    if (denial == null) {
      return completedFuture(miss);
    }
    return new BloomFilter(markedRead.link(), keys.fingerprint())
        .denies(key.name(), markedRead.mark().generation())
        .<LookupResult<K>>thenApply(denied -> denied ? new Hit<>(denial) : miss)
        .exceptionallyCompose(
            failure -> {
              backend.outageLog().report(failure);
              return unanswered(key, requirement);
            });
  }
}
