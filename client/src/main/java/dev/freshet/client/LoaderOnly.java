package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Loads for every read, and keeps nothing. */
final class LoaderOnly<K> implements Answers<K> {
  private final Keys<K> keys;
  private final Loading<K> loading;

  LoaderOnly(Keys<K> keys, Loading<K> loading) {
    this.keys = keys;
    this.loading = loading;
  }

  @Override
  public CompletableFuture<Answer> read(K key, Need need) {
    return readAll(List.of(key), need).thenApply(answers -> answers.get(0));
  }

  @Override
  public CompletableFuture<List<Answer>> readAll(List<K> given, Need need) {
    return Futures.all(loading.load(given.stream().map(keys::guess).map(Claim::uncached).toList()));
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
