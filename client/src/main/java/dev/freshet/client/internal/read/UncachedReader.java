package dev.freshet.client.internal.read;

import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.load.EntryLoader;
import dev.freshet.client.internal.load.LoadClaim;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Loads for every read, and keeps nothing. */
public final class UncachedReader<K> implements CacheReader<K> {
  private final KeyEncoder<K> keys;
  private final EntryLoader<K> entryLoader;

  public UncachedReader(KeyEncoder<K> keys, EntryLoader<K> entryLoader) {
    this.keys = keys;
    this.entryLoader = entryLoader;
  }

  @Override
  public CompletableFuture<ReadResult> read(K key, FreshnessRequirement requirement) {
    return readAll(List.of(key), requirement).thenApply(answers -> answers.get(0));
  }

  @Override
  public CompletableFuture<List<ReadResult>> readAll(List<K> given, FreshnessRequirement requirement) {
    return Futures.all(entryLoader.load(given.stream().map(keys::guess).map(LoadClaim::uncached).toList()));
  }

  @Override
  public CompletableFuture<Void> invalidate(K key) {
    return completedFuture(null);
  }

  @Override
  public CompletableFuture<?> invalidateAll() {
    return completedFuture(null);
  }

  @Override
  public CompletableFuture<?> written(K key) {
    return completedFuture(null);
  }
}
