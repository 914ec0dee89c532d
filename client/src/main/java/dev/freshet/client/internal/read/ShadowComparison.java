package dev.freshet.client.internal.read;

import dev.freshet.client.Source;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.stats.CacheStats;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** In shadow mode, serves readers from their own loads, and counts whether the cache agreed. */
final class ShadowComparison {
  private ShadowComparison() {}

  /**
   * Replaces every result with a new load, except those of a load that began after the read did.
   */
  static <K> CompletableFuture<List<ReadResult>> replaceWithLoads(
      CacheStats stats, List<EncodedKey<K>> keys, List<ReadResult> found, ReadRequest<K> request) {
    FreshnessRequirement ownLoad =
        FreshnessRequirement.strictly(Long.MAX_VALUE, request.requirement().startTick());
    List<EncodedKey<K>> again =
        IntStream.range(0, keys.size())
            .filter(i -> !ownLoad.isMetBy(found.get(i)))
            .mapToObj(keys::get)
            .toList();
    return request
        .loader()
        .loadUncached(again)
        .thenApply(List::iterator)
        .thenApply(
            loaded ->
                found.stream()
                    .map(each -> ownLoad.isMetBy(each) ? each : compare(stats, each, loaded.next()))
                    .toList());
  }

  private static ReadResult compare(CacheStats stats, ReadResult found, ReadResult loaded) {
    if (found.source() != Source.LOADER) {
      (found.entry().hasSameValueAs(loaded.entry()) ? stats.shadowMatches : stats.shadowMismatches)
          .increment();
    }
    return loaded;
  }
}
