package dev.freshet.warmer.internal.job;

import dev.freshet.core.TextDigest;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.ConnectionOrigin;
import dev.freshet.warmer.WarmingException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * What every shard's mark says of one cache, when all of them list it alike.
 *
 * @param generations in the order of the slot map
 * @param origins what the marks say identifies the captured tables
 */
public record CacheMarkSummary(
    SlotMap map, KeyShape shape, Map<Shard, Long> generations, Set<String> origins) {
  /** Empty unless all list the cache; throws if one does not answer. */
  public static Optional<CacheMarkSummary> of(ShardRouter shards, Fingerprint cache) {
    SlotMap map = shards.map().join();
    List<CompletableFuture<Mark>> marks =
        map.shards().stream()
            .map(shard -> shards.link(shard).thenCompose(link -> Mark.read(link, cache)))
            .toList();
    Map<Shard, Long> generations = new LinkedHashMap<>();
    Set<KeyShape> shapes = new HashSet<>();
    Set<String> origins = new HashSet<>();
    for (int i = 0; i < marks.size(); i++) {
      Mark mark = marks.get(i).join();
      if (mark.coverage() == null) {
        return Optional.empty();
      }
      generations.put(map.shards().get(i), mark.generation());
      origins.add(mark.origin());
      shapes.add(mark.coverage().shape());
    }
    return shapes.size() == 1
        ? Optional.of(new CacheMarkSummary(map, shapes.iterator().next(), generations, origins))
        : Optional.empty();
  }

  public static CacheMarkSummary require(ShardRouter shards, Fingerprint cache) {
    return of(shards, cache)
        .orElseThrow(() -> new WarmingException("no mark lists the cache any more", null));
  }

  /** Whether every mark proves that a connection reads the captured tables. */
  public boolean isCaptured(ConnectionOrigin connection) {
    return origins.stream()
        .map(CapturedOrigin::parse)
        .allMatch(origin -> origin.isPresent() && origin.get().matches(connection));
  }

  /** It changes with a flush or a loss of data, and not with a failover that keeps the mark. */
  public String digest() {
    return TextDigest.of(List.copyOf(generations.values()).toString());
  }
}
