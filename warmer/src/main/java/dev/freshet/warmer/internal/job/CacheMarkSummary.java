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
 * What the marks of all shards say about one cache. A summary exists only if every mark lists the
 * cache, with the same key shape.
 *
 * @param generations each shard's generation of the cache, in the order of the slot map
 * @param origins the distinct origins in the marks, which identify the captured tables
 */
public record CacheMarkSummary(
    SlotMap map, KeyShape shape, Map<Shard, Long> generations, Set<String> origins) {
  /**
   * Reads every shard's mark. Empty unless all marks list the cache with the same key shape. Throws
   * if a shard does not answer.
   */
  public static Optional<CacheMarkSummary> of(ShardRouter shards, Fingerprint cache) {
    SlotMap map = shards.map().join();
    List<CompletableFuture<Mark>> marks =
        map.shards().stream()
            .map(
                shard ->
                    shards
                        .connectionTo(shard)
                        .thenCompose(connection -> Mark.read(connection, cache)))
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
        .orElseThrow(
            () ->
                new WarmingException(
                    "a shard's mark no longer lists the cache; see `freshet status`", null));
  }

  /** True if every mark proves that the connection reads the captured tables (rule 9). */
  public boolean isCaptured(ConnectionOrigin connection) {
    return origins.stream()
        .map(CapturedOrigin::parse)
        .allMatch(origin -> origin.isPresent() && origin.get().matches(connection));
  }

  /**
   * Returns a digest of the generations. The digest changes after a flush or a loss of data, but
   * not after a failover that keeps the mark.
   */
  public String digest() {
    return TextDigest.of(List.copyOf(generations.values()).toString());
  }
}
