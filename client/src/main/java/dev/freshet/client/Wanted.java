package dev.freshet.client;

import dev.freshet.core.entry.Entry;
import dev.freshet.core.entry.HandOff;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A key that a read has missed, and that a {@link Flight} answers. One step touches it at a time.
 */
final class Wanted<K> {
  /** A waiter needs only one holder to finish, and the earliest do so first. */
  private static final int MOST_HOLDERS_AWAITED = 4;

  final Key<K> key;
  final boolean withoutRedis;

  /** Whether it is loaded for this read only, with no look at its entry and no lease. */
  final boolean alone;

  final CompletableFuture<Answer> answer = new CompletableFuture<>();

  /** Of a manifest whose chunks were not all there, which are not worth fetching again. */
  volatile Entry.@Nullable Header torn;

  /** Of the leases that this key was seen under. */
  private final Set<HandOff> handOffs = ConcurrentHashMap.newKeySet();

  /** If Redis has already kept the read waiting in vain, it is not asked again. */
  Wanted(Key<K> key, boolean withoutRedis) {
    this(key, withoutRedis, false);
  }

  private Wanted(Key<K> key, boolean withoutRedis, boolean alone) {
    this.key = key;
    this.withoutRedis = withoutRedis;
    this.alone = alone;
  }

  static <K> Wanted<K> alone(Key<K> key, boolean withoutRedis) {
    return new Wanted<>(key, withoutRedis, true);
  }

  List<HandOff> handOffs() {
    return List.copyOf(handOffs);
  }

  void watch(HandOff handOff) {
    handOffs.add(handOff);
  }

  /** Whether so many holders have left nothing that the next is unlikely to. */
  boolean hasSeenEnoughHolders() {
    return handOffs.size() > MOST_HOLDERS_AWAITED;
  }

  void forget(HandOff handOff) {
    handOffs.remove(handOff);
  }
}
