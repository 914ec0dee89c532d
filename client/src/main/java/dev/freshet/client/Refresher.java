package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.Errand;
import dev.freshet.core.Failures;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.entry.Place;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replaces entries that are still good, in the background and under a lease. */
final class Refresher<K> {
  private static final Logger log = LoggerFactory.getLogger(Refresher.class);

  private final CacheState cache;
  private final Filler<K> filler;
  private final Set<Place> running = ConcurrentHashMap.newKeySet();

  Refresher(CacheState cache, Filler<K> filler) {
    this.cache = cache;
    this.filler = filler;
  }

  /** Does nothing if anyone is refreshing the entry, or has done so since it was sighted. */
  CompletableFuture<?> refresh(Key<K> key, Sighting sighting) {
    if (!running.add(key.place())) {
      return completedFuture(null);
    }
    Lease lease = Lease.on(sighting.link(), key.place());
    List<Claim<K>> claim = List.of(Claim.under(lease, key, sighting.mark()));
    return lease
        .take(sighting.stored())
        .thenCompose(taken -> Futures.all(taken ? filler.load(claim) : List.of()))
        .whenComplete(
            (done, failure) -> {
              running.remove(key.place());
              if (failure != null && !(Failures.root(failure) instanceof Errand.Declined)) {
                cache.tally().failedRefreshes.increment();
                // The message of a loader's exception may quote a row.
                log.warn(
                    "An early refresh of cache '{}' failed with {}",
                    cache.name(),
                    Failures.root(failure).getClass().getName());
              }
            });
  }
}
