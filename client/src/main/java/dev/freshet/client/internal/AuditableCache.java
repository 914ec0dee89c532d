package dev.freshet.client.internal;

import dev.freshet.core.entry.CacheEntry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * An opened cache, as the auditor sees it. No method stores anything in the cache.
 *
 * @param <K> the type of its keys
 */
public interface AuditableCache<K> {

  /**
   * What Redis held for a key.
   *
   * @param entry empty unless a reader with a long enough bound could be served the entry
   * @param caughtUpTo the time, by this machine's clock, before which the key's shard had applied
   *     every commit; 0 if the shard's mark does not list the cache
   */
  record ObservedEntry(Optional<CacheEntry> entry, long caughtUpTo) {}

  /** Reads the shard's mark, and then the key's entry. The entry may be a manifest of chunks. */
  CompletableFuture<ObservedEntry> observe(K key);

  /** Fetches the chunks that a manifest lists and joins them; empty if any chunk is missing. */
  CompletableFuture<Optional<CacheEntry>> joinChunks(K key, CacheEntry manifest);

  /** Loads keys that were passed to {@link #observe} before, and returns their entries in order. */
  CompletableFuture<List<CacheEntry>> load(List<K> keys);
}
