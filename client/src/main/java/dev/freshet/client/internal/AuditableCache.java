package dev.freshet.client.internal;

import dev.freshet.core.entry.CacheEntry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * An opened cache, as an auditor sees it. Nothing here stores anything.
 *
 * @param <K> the type of its keys
 */
public interface AuditableCache<K> {

  /**
   * What Redis held for a key.
   *
   * @param entry empty unless a reader could be served it, given a long enough bound
   * @param caughtUpTo by this machine's clock, the time before which the key's shard had applied
   *     every commit; 0 if its mark does not list the cache
   */
  record ObservedEntry(Optional<CacheEntry> entry, long caughtUpTo) {}

  /** Reads a mark, and then a key's entry, which may be a manifest. */
  CompletableFuture<ObservedEntry> look(K key);

  /** Returns the entry that a manifest lists; empty if its chunks are not all there. */
  CompletableFuture<Optional<CacheEntry>> whole(K key, CacheEntry manifest);

  /** Loads keys that have been looked at, and returns their entries in order. */
  CompletableFuture<List<CacheEntry>> load(List<K> keys);
}
