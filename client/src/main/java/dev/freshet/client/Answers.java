package dev.freshet.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Where one opened cache gets its entries. No method blocks. */
interface Answers<K> {
  CompletableFuture<Answer> read(K key, Need need);

  /** The answers are in the order of the keys. */
  CompletableFuture<List<Answer>> readAll(List<K> keys, Need need);

  CompletableFuture<Void> invalidate(K key);

  CompletableFuture<?> invalidateAll();

  /** Makes later reads in this process reflect a write that has just ended. Never fails. */
  CompletableFuture<?> written(K key);
}
