package dev.freshet.core.hot;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.entry.Copies;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.AnyShard;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.redis.SlotMap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** What one process knows of the {@link HotList} and the {@link Pins}. No method blocks. */
public final class HotKeys {
  /** The rate of a pinned key, which so gets every copy that there is room for. */
  public static final long PINNED = Integer.MAX_VALUE;

  private final String deployment;
  private final Shards shards;
  private final Polled<Map<EntryName, Long>> rates;
  private final Polled<Set<EntryName>> pins;

  /** Knows of no key until it is refreshed. */
  public HotKeys(String deployment, Shards shards) {
    this.deployment = deployment;
    this.shards = shards;
    AnyShard anyShard = new AnyShard(shards);
    this.rates = new Polled<>(Map.of(), Duration.ofMillis(150), () -> anyShard.ask(HotList::read));
    this.pins = new Polled<>(Set.of(), Duration.ofSeconds(1), new Pins(shards)::read);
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
            .flatMap(name -> Copies.all(map, name.redisKey(deployment)))
            .toList();
    return shards.unlink(copies).exceptionally(failure -> null);
  }
}
