package dev.freshet.client.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.concurrent.LoadDeclinedException;
import dev.freshet.client.internal.freshness.MarkedRead;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.load.EntryFiller;
import dev.freshet.client.internal.load.EntryLoader;
import dev.freshet.client.internal.load.LoadClaim;
import dev.freshet.client.internal.state.CacheState;
import dev.freshet.client.internal.state.RedisBackend;
import dev.freshet.core.Exceptions;
import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.entry.Lease;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replaces entries that are still good, in the background and under a lease. */
final class EarlyRefresher<K> {
  private static final Logger log = LoggerFactory.getLogger(EarlyRefresher.class);

  private final CacheState cache;
  private final EntryFiller filler;
  private final Set<EntryLocation> running = ConcurrentHashMap.newKeySet();

  EarlyRefresher(CacheState cache, RedisBackend backend) {
    this.cache = cache;
    this.filler = new EntryFiller(cache, backend);
  }

  /** Does nothing if anyone is refreshing the entry, or has done so since it was sighted. */
  CompletableFuture<?> refresh(EncodedKey<K> key, EntryLoader<K> loader, MarkedRead markedRead) {
    if (!running.add(key.place())) {
      return completedFuture(null);
    }
    Lease lease = Lease.on(markedRead.link(), key.place());
    List<LoadClaim<K>> claim = List.of(LoadClaim.under(lease, key, markedRead.mark()));
    return lease
        .take(markedRead.stored())
        .thenCompose(taken -> Futures.all(taken ? filler.load(loader, claim) : List.of()))
        .whenComplete(
            (done, failure) -> {
              running.remove(key.place());
              if (failure != null && !(Exceptions.root(failure) instanceof LoadDeclinedException)) {
                cache.stats().failedRefreshes.increment();
                // The message of a loader's exception may quote a row.
                log.warn(
                    "An early refresh of cache '{}' failed with {}",
                    cache.name(),
                    Exceptions.root(failure).getClass().getName());
              }
            });
  }
}
