package dev.freshet.client.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.AuditableCache;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.MarkedRead;
import dev.freshet.client.internal.freshness.MarkedReader;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.load.EntryLoader;
import dev.freshet.client.internal.state.ClientRedisResources;
import dev.freshet.client.internal.state.PerCacheComponents;
import dev.freshet.core.entry.CacheEntry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Implements {@link AuditableCache}. It reads entries behind a mark (rule 4) and loads keys as an
 * application's client would, but stores nothing. The auditor calls it, and no method blocks.
 */
public record CacheAuditReader<K>(
    PerCacheComponents cache,
    ClientRedisResources backend,
    KeyEncoder<K> keys,
    EntryLoader<K> loader)
    implements AuditableCache<K> {

  @Override
  public CompletableFuture<ObservedEntry> observe(K key) {
    return completedFuture(key).thenCompose(given -> readEntry(keys.guess(given)));
  }

  @Override
  public CompletableFuture<Optional<CacheEntry>> joinChunks(K key, CacheEntry manifest) {
    return backend.chunks().join(keys.guess(key).location().chunkKeyPrefix(), manifest);
  }

  @Override
  public CompletableFuture<List<CacheEntry>> load(List<K> given) {
    return loader
        .loadUncached(given.stream().map(keys::guess).toList())
        .thenApply(results -> results.stream().map(ReadResult::entry).toList());
  }

  /** Reads an entry behind a mark that may be one beat old, as a reader's mark may. */
  private CompletableFuture<ObservedEntry> readEntry(EncodedKey<K> key) {
    return new MarkedReader(backend.shards(), cache.marks())
        .read(key.location())
        .thenCompose(
            markedRead -> {
              EncodedKey<K> confirmed = keys.confirm(key, markedRead.mark());
              return confirmed == key
                  ? completedFuture(toObservedEntry(key, markedRead))
                  : readEntry(confirmed);
            });
  }

  private ObservedEntry toObservedEntry(EncodedKey<K> key, MarkedRead markedRead) {
    return new ObservedEntry(
        Optional.ofNullable(
                cache
                    .freshness()
                    .evaluate(markedRead, key.shape(), FreshnessRequirement.OF_ANY_AGE))
            .map(ReadResult::entry)
            // An unvouched or tied entry is served only within the bound, so it cannot be stuck.
            .filter(entry -> entry.origin() == CacheEntry.ANY_ORIGIN)
            // An entry with stamps stays in Redis after it has been invalidated.
            .filter(entry -> entry.stamps().size() == 0)
            .filter(entry -> !markedRead.mark().isUnvouched(entry.header().generation())),
        Optional.ofNullable(markedRead.mark().coverage()).map(cache.freshness()::asOf).orElse(0L));
  }
}
