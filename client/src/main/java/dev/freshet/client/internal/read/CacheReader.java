package dev.freshet.client.internal.read;

import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.ReadResult;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Where one opened cache gets its entries. No method blocks. */
public interface CacheReader<K> {
  CompletableFuture<ReadResult> read(K key, FreshnessRequirement requirement);

  /** The answers are in the order of the keys. */
  CompletableFuture<List<ReadResult>> readAll(List<K> keys, FreshnessRequirement requirement);

  CompletableFuture<Void> invalidate(K key);

  CompletableFuture<?> invalidateAll();

  /** Makes later reads in this process reflect a write that has just ended. Never fails. */
  CompletableFuture<?> written(K key);
}
