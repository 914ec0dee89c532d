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
 * What one process knows of the {@link HotKeyList} and the {@link PinnedKeys}. No method blocks.
 */
public final class HotKeyView {
  /** The rate of a pinned key, which so gets every copy that there is room for. */
  public static final long PINNED = Integer.MAX_VALUE;

  private final String deployment;
  private final ShardRouter shards;
  private final PolledValue<Map<EntryName, Long>> rates;
  private final PolledValue<Set<EntryName>> pins;

  /** Knows of no key until it is refreshed. */
  public HotKeyView(String deployment, ShardRouter shards) {
    this.deployment = deployment;
    this.shards = shards;
    AnyShardSelector anyShard = new AnyShardSelector(shards);
    this.rates =
        new PolledValue<>(Map.of(), Duration.ofMillis(150), () -> anyShard.ask(HotKeyList::read));
    this.pins = new PolledValue<>(Set.of(), Duration.ofSeconds(1), new PinnedKeys(shards)::read);
  }

  /** Fetches what is due. It costs nothing to call this more often. */
  public CompletableFuture<Void> refresh() {
    return CompletableFuture.allOf(rates.refresh(), pins.refresh());
  }

  /** Whether a key is on the list or pinned. */
  public boolean isHot(EntryName name) {
    return pins.latest().contains(name) || rates.latest().containsKey(name);
  }

  /** Returns a key's reads a second; 0 unless it is hot. */
  public long rateOf(EntryName name) {
    return pins.latest().contains(name) ? PINNED : rates.latest().getOrDefault(name, 0L);
  }

  /**
   * Deletes every copy that these keys may have, if they are hot. It never fails: a copy that is
   * missed still keeps the bound.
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
