package dev.freshet.core.hot;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.entry.HotCopyKeys;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.AnyShardSelector;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.redis.SlotMap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * One process's local copy of the {@link HotKeyList} and the {@link PinnedKeys}. The client uses
 * the view to find hot keys, and the invalidator to delete their copies. Thread-safe, and no method
 * blocks.
 */
public final class HotKeyView {
  /**
   * The rate reported for a pinned key. It is so high that the key gets a copy on every other
   * shard.
   */
  public static final long PINNED = Integer.MAX_VALUE;

  private final String deployment;
  private final ShardRouter shards;
  private final PolledValue<Map<EntryName, Long>> rates;
  private final PolledValue<Set<EntryName>> pins;

  /** The view is empty until {@link #refresh} has completed. */
  public HotKeyView(String deployment, ShardRouter shards) {
    this.deployment = deployment;
    this.shards = shards;
    AnyShardSelector anyShard = new AnyShardSelector(shards);
    this.rates =
        new PolledValue<>(
            Map.of(), Duration.ofMillis(150), shards.time(), () -> anyShard.ask(HotKeyList::read));
    this.pins =
        new PolledValue<>(
            Set.of(), Duration.ofSeconds(1), shards.time(), new PinnedKeys(shards)::read);
  }

  /**
   * Fetches the list and the pins, each only if its polling interval has passed. Extra calls send
   * nothing to Redis.
   */
  public CompletableFuture<Void> refresh() {
    return CompletableFuture.allOf(rates.refresh(), pins.refresh());
  }

  /** Whether a key is on the list or pinned. */
  public boolean isHot(EntryName name) {
    return pins.latest().contains(name) || rates.latest().containsKey(name);
  }

  /** Returns a key's reads per second; 0 unless it is hot. */
  public long rateOf(EntryName name) {
    return pins.latest().contains(name) ? PINNED : rates.latest().getOrDefault(name, 0L);
  }

  /**
   * Deletes every copy that these keys may have, if they are hot. The result never fails, because a
   * copy that is not deleted has its own as-of and so still keeps the bound (rule 7).
   */
  public CompletableFuture<Void> deleteCopies(Stream<EntryName> names) {
    SlotMap map = shards.knownMap();
    if (map == null) {
      return completedFuture(null);
    }
    List<byte[]> copies =
        names
            .filter(this::isHot)
            .distinct()
            .flatMap(name -> HotCopyKeys.all(map, name.redisKey(deployment)))
            .toList();
    return shards.unlink(copies).exceptionally(failure -> null);
  }
}
