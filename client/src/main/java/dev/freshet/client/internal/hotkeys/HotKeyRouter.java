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

/**
 * Counts one cache's reads by key, and chooses whether a read of a hot key goes to the entry or to
 * a copy. The read path and the near cache call it on any thread, and no method blocks. Under
 * {@code hot-above: off}, or without Redis, it counts nothing and no key is hot.
 */
public final class HotKeyRouter {
  private final int hotAbove;
  private final TimeSource time;

  private final @Nullable ClientServices services;

  /** The parts of the client that an enabled router uses. */
  private record ClientServices(CircuitBreakingShards shards, ReadCountReporter reporter) {}

  private HotKeyRouter(int hotAbove, @Nullable ClientServices services, TimeSource time) {
    this.hotAbove = hotAbove;
    this.services = services;
    this.time = time;
  }

  /** Returns a router that neither counts reads nor spreads keys. */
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

  /**
   * Picks the key's entry or one of its copies at random. Returns the copy's Redis key, or null for
   * the entry.
   */
  public byte @Nullable [] pickEntryOrCopy(EncodedKey<?> key) {
    return pick(key, 0);
  }

  /** Returns the Redis key of a random copy; null if the key has no copies. */
  public byte @Nullable [] pickCopy(EncodedKey<?> key) {
    return pick(key, 1);
  }

  /**
   * Deletes every copy that the key could have. This does not check the list of hot keys, because
   * other processes may treat the key as hot earlier or for longer. The result never fails.
   */
  public CompletableFuture<?> deleteCopies(EncodedKey<?> key) {
    SlotMap map = services == null ? null : services.shards().unguarded().knownMap();
    if (services == null || map == null) {
      return completedFuture(null);
    }
    CircuitBreakingShards shards = services.shards();
    return CompletableFuture.allOf(
            HotCopyKeys.all(map, key.redisKey())
                .map(copy -> shards.ask(copy, connection -> connection.unlink(List.of(copy))))
                .toArray(CompletableFuture<?>[]::new))
        .exceptionally(reported -> null);
  }

  private byte @Nullable [] pick(EncodedKey<?> key, int first) {
    SlotMap map = services == null ? null : services.shards().unguarded().knownMap();
    if (services == null || map == null || map.shards().size() == 1 || !isHot(key)) {
      return null;
    }
    int last =
        HotCopyKeys.copyCount(map, services.reporter().hotKeys().rateOf(key.name()), hotAbove);
    int index = first + (int) (time.random() * (last - first + 1));
    return index == 0 ? null : HotCopyKeys.key(map, key.redisKey(), index);
  }
}
