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
import dev.freshet.client.internal.state.CacheState;
import dev.freshet.client.internal.state.RedisBackend;
import dev.freshet.core.entry.CacheEntry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Reads entries and loads keys for an auditor, just as a reader's client would. */
public record CacheAuditReader<K>(
    CacheState cache, RedisBackend backend, KeyEncoder<K> keys, EntryLoader<K> loader)
    implements AuditableCache<K> {

  @Override
  public CompletableFuture<ObservedEntry> look(K key) {
    return completedFuture(key).thenCompose(given -> sight(keys.guess(given)));
  }

  @Override
  public CompletableFuture<Optional<CacheEntry>> whole(K key, CacheEntry manifest) {
    return backend.chunks().join(keys.guess(key).place().stem(), manifest);
  }

  @Override
  public CompletableFuture<List<CacheEntry>> load(List<K> given) {
    return loader
        .loadUncached(given.stream().map(keys::guess).toList())
        .thenApply(answers -> answers.stream().map(ReadResult::entry).toList());
  }

  /** The mark may be a beat old, as a reader's may. */
  private CompletableFuture<ObservedEntry> sight(EncodedKey<K> key) {
    return new MarkedReader(backend.shards(), cache.marks())
        .read(key.place())
        .thenCompose(
            markedRead -> {
              EncodedKey<K> confirmed = keys.confirm(key, markedRead.mark());
              return confirmed == key ? completedFuture(judge(key, markedRead)) : sight(confirmed);
            });
  }

  private ObservedEntry judge(EncodedKey<K> key, MarkedRead markedRead) {
    return new ObservedEntry(
        Optional.ofNullable(
                cache.freshness().judge(markedRead, key.shape(), FreshnessRequirement.OF_ANY_AGE))
            .map(ReadResult::entry)
            // It ends with the bound whatever it holds, so it cannot be stuck.
            .filter(entry -> entry.origin() == CacheEntry.ANY_ORIGIN)
            .filter(entry -> !markedRead.mark().isUnvouched(entry.header().generation())),
        Optional.ofNullable(markedRead.mark().coverage()).map(cache.freshness()::asOf).orElse(0L));
  }
}
