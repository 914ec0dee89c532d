package dev.freshet.client.internal.read;

import dev.freshet.client.Source;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.mode.ModeSwitch;
import dev.freshet.client.internal.stats.CacheStats;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Sends each read the way that its cache's mode says. Invalidations go to Redis in every mode, so
 * that a cache is right when it is switched on again.
 */
public record ModeRoutingReader<K>(ModeSwitch position, CacheStats stats, CacheReader<K> cached, CacheReader<K> uncached)
    implements CacheReader<K> {

  @Override
  public CompletableFuture<ReadResult> read(K key, FreshnessRequirement requirement) {
    return position.heard().isDone() && position.mode().servesCached()
        ? cached.read(key, requirement)
        : readAll(List.of(key), requirement).thenApply(answers -> answers.get(0));
  }

  /** A process's first reads wait to hear the mode, or each start would cut a trial short. */
  @Override
  public CompletableFuture<List<ReadResult>> readAll(List<K> keys, FreshnessRequirement requirement) {
    return position
        .heard()
        .thenCompose(
            heard ->
                switch (position.mode()) {
                  case ON, SERVE_STALE -> cached.readAll(keys, requirement);
                  case OFF -> uncached.readAll(keys, requirement);
                  case SHADOW ->
                      cached.readAll(keys, requirement).thenCompose(found -> shadow(keys, found, requirement));
                });
  }

  @Override
  public CompletableFuture<Void> invalidate(K key) {
    return cached.invalidate(key);
  }

  @Override
  public CompletableFuture<?> invalidateAll() {
    return cached.invalidateAll();
  }

  @Override
  public CompletableFuture<?> written(K key) {
    return cached.written(key);
  }

  /** Replaces every answer but those of a load that began after the read did. */
  private CompletableFuture<List<ReadResult>> shadow(List<K> keys, List<ReadResult> found, FreshnessRequirement requirement) {
    FreshnessRequirement ownLoad = FreshnessRequirement.strictly(Long.MAX_VALUE, requirement.startTick());
    List<K> again =
        IntStream.range(0, keys.size())
            .filter(i -> !ownLoad.isMetBy(found.get(i)))
            .mapToObj(keys::get)
            .toList();
    return uncached
        .readAll(again, requirement)
        .thenApply(List::iterator)
        .thenApply(
            loaded ->
                found.stream()
                    .map(each -> ownLoad.isMetBy(each) ? each : compare(each, loaded.next()))
                    .toList());
  }

  private ReadResult compare(ReadResult found, ReadResult loaded) {
    if (found.source() != Source.LOADER) {
      (found.entry().holdsTheSameAs(loaded.entry()) ? stats.shadowMatches : stats.shadowMismatches)
          .increment();
    }
    return loaded;
  }
}
