package dev.freshet.client.internal.read;

import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.LoadHandOff;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A key that a read has missed, and that a {@link MissResolver} answers. One step touches it at a
 * time.
 */
final class PendingMiss<K> {
  /** A waiter needs only one holder to finish, and the earliest do so first. */
  private static final int MOST_HOLDERS_AWAITED = 4;

  final EncodedKey<K> key;
  final boolean withoutRedis;

  /** Whether it is loaded for this read only, with no look at its entry and no lease. */
  final boolean alone;

  final CompletableFuture<ReadResult> answer = new CompletableFuture<>();

  /** Of a manifest whose chunks were not all there, which are not worth fetching again. */
  volatile CacheEntry.@Nullable Header torn;

  /** Of the leases that this key was seen under. */
  private final Set<LoadHandOff> handOffs = ConcurrentHashMap.newKeySet();

  /** If Redis has already kept the read waiting in vain, it is not asked again. */
  PendingMiss(EncodedKey<K> key, boolean withoutRedis) {
    this(key, withoutRedis, false);
  }

  private PendingMiss(EncodedKey<K> key, boolean withoutRedis, boolean alone) {
    this.key = key;
    this.withoutRedis = withoutRedis;
    this.alone = alone;
  }

  static <K> PendingMiss<K> alone(EncodedKey<K> key, boolean withoutRedis) {
    return new PendingMiss<>(key, withoutRedis, true);
  }

  List<LoadHandOff> handOffs() {
    return List.copyOf(handOffs);
  }

  void watch(LoadHandOff handOff) {
    handOffs.add(handOff);
  }

  /** Whether so many holders have left nothing that the next is unlikely to. */
  boolean hasSeenEnoughHolders() {
    return handOffs.size() > MOST_HOLDERS_AWAITED;
  }

  void forget(LoadHandOff handOff) {
    handOffs.remove(handOff);
  }
}
