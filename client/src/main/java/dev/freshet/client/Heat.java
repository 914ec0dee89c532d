package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.Time;
import dev.freshet.core.entry.Copies;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.core.settings.Tuning;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One cache's part in finding and spreading hot keys, which may be none. */
final class Heat {
  private final int hotAbove;
  private final Time time;

  /** Null if the cache takes no part. */
  private final @Nullable Backend backend;

  private Heat(int hotAbove, @Nullable Backend backend, Time time) {
    this.hotAbove = hotAbove;
    this.backend = backend;
    this.time = time;
  }

  static Heat of(Tuning tuning, @Nullable Backend backend, Time time) {
    if (backend == null || tuning.hotAbove().isEmpty()) {
      return new Heat(0, null, time);
    }
    backend.reporter().start();
    return new Heat(tuning.hotAbove().getAsInt(), backend, time);
  }

  int hotAbove() {
    return hotAbove;
  }

  boolean isCounted() {
    return backend != null;
  }

  void count(EntryName name, int reads) {
    if (backend != null && reads > 0) {
      backend.reporter().counts().add(name, reads);
    }
  }

  boolean isHot(Key<?> key) {
    return backend != null && backend.reporter().hotKeys().isHot(key.name());
  }

  /** Draws among a key's entry and its copies; null stands for the entry. */
  byte @Nullable [] anyPlace(Key<?> key) {
    return draw(key, 0);
  }

  /** Draws among a key's copies; null if it has none. */
  byte @Nullable [] anyCopy(Key<?> key) {
    return draw(key, 1);
  }

  /** Never fails. It asks no list, since other processes may hold the key hot sooner or longer. */
  CompletableFuture<?> deleteCopies(Key<?> key) {
    SlotMap map = backend == null ? null : backend.shards().unguarded().knownMap();
    if (backend == null || map == null) {
      return completedFuture(null);
    }
    GuardedShards shards = backend.shards();
    return CompletableFuture.allOf(
            Copies.all(map, key.redisKey())
                .map(copy -> shards.ask(copy, link -> link.unlink(List.of(copy))))
                .toArray(CompletableFuture<?>[]::new))
        .exceptionally(reported -> null);
  }

  private byte @Nullable [] draw(Key<?> key, int first) {
    SlotMap map = backend == null ? null : backend.shards().unguarded().knownMap();
    if (backend == null || map == null || map.shards().size() == 1 || !isHot(key)) {
      return null;
    }
    int last = Copies.number(map, backend.reporter().hotKeys().rateOf(key.name()), hotAbove);
    int index = first + (int) (time.random() * (last - first + 1));
    return index == 0 ? null : Copies.key(map, key.redisKey(), index);
  }
}
