package dev.freshet.client.internal.hotkeys;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.redis.CircuitBreakingShards;
import dev.freshet.core.TimeSource;
import dev.freshet.core.entry.HotCopyKeys;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.core.settings.CacheTuning;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One cache's part in finding and spreading hot keys, which may be none. */
public final class HotKeyRouter {
  private final int hotAbove;
  private final TimeSource time;

  private final @Nullable ClientServices services;

  /** What a cache that takes part needs of its client. */
  private record ClientServices(CircuitBreakingShards shards, ReadCountReporter reporter) {}

  private HotKeyRouter(int hotAbove, @Nullable ClientServices services, TimeSource time) {
    this.hotAbove = hotAbove;
    this.services = services;
    this.time = time;
  }

  /** For a cache that neither counts reads nor spreads keys. */
  public static HotKeyRouter disabled(TimeSource time) {
    return new HotKeyRouter(0, null, time);
  }

  public static HotKeyRouter of(
      CacheTuning tuning,
      CircuitBreakingShards shards,
      ReadCountReporter reporter,
      TimeSource time) {
    if (tuning.hotAbove().isEmpty()) {
      return disabled(time);
    }
    reporter.start();
    return new HotKeyRouter(
        tuning.hotAbove().getAsInt(), new ClientServices(shards, reporter), time);
  }

  public int hotAbove() {
    return hotAbove;
  }

  public boolean isCounted() {
    return services != null;
  }

  public void count(EntryName name, int reads) {
    if (services != null && reads > 0) {
      services.reporter().counts().add(name, reads);
    }
  }

  public boolean isHot(EncodedKey<?> key) {
    return services != null && services.reporter().hotKeys().isHot(key.name());
  }

  /** Draws among a key's entry and its copies; null stands for the entry. */
  public byte @Nullable [] anyPlace(EncodedKey<?> key) {
    return draw(key, 0);
  }

  /** Draws among a key's copies; null if it has none. */
  public byte @Nullable [] anyCopy(EncodedKey<?> key) {
    return draw(key, 1);
  }

  /** Never fails. It asks no list, since other processes may hold the key hot sooner or longer. */
  public CompletableFuture<?> deleteCopies(EncodedKey<?> key) {
    SlotMap map = services == null ? null : services.shards().unguarded().knownMap();
    if (services == null || map == null) {
      return completedFuture(null);
    }
    CircuitBreakingShards shards = services.shards();
    return CompletableFuture.allOf(
            HotCopyKeys.all(map, key.redisKey())
                .map(copy -> shards.ask(copy, link -> link.unlink(List.of(copy))))
                .toArray(CompletableFuture<?>[]::new))
        .exceptionally(reported -> null);
  }

  private byte @Nullable [] draw(EncodedKey<?> key, int first) {
    SlotMap map = services == null ? null : services.shards().unguarded().knownMap();
    if (services == null || map == null || map.shards().size() == 1 || !isHot(key)) {
      return null;
    }
    int last = HotCopyKeys.number(map, services.reporter().hotKeys().rateOf(key.name()), hotAbove);
    int index = first + (int) (time.random() * (last - first + 1));
    return index == 0 ? null : HotCopyKeys.key(map, key.redisKey(), index);
  }
}
