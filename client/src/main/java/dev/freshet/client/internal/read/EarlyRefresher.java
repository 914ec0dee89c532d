package dev.freshet.client.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.concurrent.LoadDeclinedException;
import dev.freshet.client.internal.freshness.MarkedRead;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.load.EntryFiller;
import dev.freshet.client.internal.load.EntryLoader;
import dev.freshet.client.internal.load.LoadClaim;
import dev.freshet.client.internal.state.ClientRedisResources;
import dev.freshet.client.internal.state.PerCacheComponents;
import dev.freshet.core.Exceptions;
import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.entry.Lease;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reloads an entry shortly before it expires, under a lease (rule 1), while the old value is still
 * served. {@link RedisLookup} calls it on a hit, usually on a network thread, and it does not
 * block.
 */
final class EarlyRefresher<K> {
  private static final Logger log = LoggerFactory.getLogger(EarlyRefresher.class);

  private final PerCacheComponents cache;
  private final EntryFiller filler;
  private final Set<EntryLocation> running = ConcurrentHashMap.newKeySet();

  EarlyRefresher(PerCacheComponents cache, ClientRedisResources backend) {
    this.cache = cache;
    this.filler = new EntryFiller(cache, backend);
  }

  /**
   * Refreshes an entry, unless someone else is refreshing it or has replaced it since {@code
   * markedRead}.
   */
  CompletableFuture<?> refresh(EncodedKey<K> key, EntryLoader<K> loader, MarkedRead markedRead) {
    if (!running.add(key.location())) {
      return completedFuture(null);
    }
    Lease lease = Lease.on(markedRead.connection(), key.location());
    List<LoadClaim<K>> claim = List.of(LoadClaim.replacing(lease, key, markedRead));
    return lease
        .take(markedRead.stored())
        .thenCompose(taken -> Futures.all(taken ? filler.load(loader, claim) : List.of()))
        .whenComplete(
            (done, failure) -> {
              running.remove(key.location());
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
