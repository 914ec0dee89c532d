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

  private final @Nullable Services services;

  /** What a cache that takes part needs of its client. */
  private record Services(GuardedShards shards, Reporter reporter) {}

  private Heat(int hotAbove, @Nullable Services services, Time time) {
    this.hotAbove = hotAbove;
    this.services = services;
    this.time = time;
  }

  /** For a cache that neither counts reads nor spreads keys. */
  static Heat disabled(Time time) {
    return new Heat(0, null, time);
  }

  static Heat of(Tuning tuning, GuardedShards shards, Reporter reporter, Time time) {
    if (tuning.hotAbove().isEmpty()) {
      return disabled(time);
    }
    reporter.start();
    return new Heat(tuning.hotAbove().getAsInt(), new Services(shards, reporter), time);
  }

  int hotAbove() {
    return hotAbove;
  }

  boolean isCounted() {
    return services != null;
  }

  void count(EntryName name, int reads) {
    if (services != null && reads > 0) {
      services.reporter().counts().add(name, reads);
    }
  }

  boolean isHot(Key<?> key) {
    return services != null && services.reporter().hotKeys().isHot(key.name());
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
    SlotMap map = services == null ? null : services.shards().unguarded().knownMap();
    if (services == null || map == null) {
      return completedFuture(null);
    }
    GuardedShards shards = services.shards();
    return CompletableFuture.allOf(
            Copies.all(map, key.redisKey())
                .map(copy -> shards.ask(copy, link -> link.unlink(List.of(copy))))
                .toArray(CompletableFuture<?>[]::new))
        .exceptionally(reported -> null);
  }

  private byte @Nullable [] draw(Key<?> key, int first) {
    SlotMap map = services == null ? null : services.shards().unguarded().knownMap();
    if (services == null || map == null || map.shards().size() == 1 || !isHot(key)) {
      return null;
    }
    int last = Copies.number(map, services.reporter().hotKeys().rateOf(key.name()), hotAbove);
    int index = first + (int) (time.random() * (last - first + 1));
    return index == 0 ? null : Copies.key(map, key.redisKey(), index);
  }
}
