package dev.freshet.invalidator;

import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import dev.freshet.core.Exceptions;
import dev.freshet.core.LogThrottle;
import dev.freshet.core.entry.RefreshQueue;
import dev.freshet.core.evict.DelayedDeleteQueue;
import dev.freshet.core.filter.BloomFilter;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheTuning;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the keys that invalidations name. {@link ShardApplier} calls it on the invalidator's
 * thread, with one shard's keys at a time. Deleting a key also revokes any lease on it (rule 1).
 *
 * <p>Depending on the cache, it also adds the keys to the Bloom filter, queues the keys that were
 * cached for the warmer to reload ({@code on-change: refresh}), and queues the keys of {@code
 * evict} rules for their second delete.
 */
final class EntryDeleter {
  private static final Logger log = LoggerFactory.getLogger(EntryDeleter.class);

  private final Map<Fingerprint, RefreshQueue> refreshQueues = new HashMap<>();
  private final Map<Fingerprint, Duration> secondDeleteDelays = new HashMap<>();
  private final LogThrottle warnings = LogThrottle.everyMinute();

  EntryDeleter(DeploymentSettings deployment, ShardRouter shards) {
    deployment
        .rules()
        .forEach(
            rule ->
                rule.delay()
                    .ifPresent(delay -> secondDeleteDelays.put(rule.cache().fingerprint(), delay)));
    for (CacheSettings cache : deployment.caches().values()) {
      if (cache.tuning().onChange() == CacheTuning.ChangePolicy.REFRESH) {
        refreshQueues.put(cache.fingerprint(), new RefreshQueue(shards, cache.fingerprint()));
      }
    }
  }

  /**
   * Completes when the shard has acknowledged the deletes and the Bloom filter updates, which the
   * mark must wait for. Does not wait for the refresh queue or the second deletes.
   */
  CompletableFuture<Void> apply(
      ShardConnection connection, List<DecodedInvalidationRecord.TargetKey> targets) {
    List<CompletableFuture<?>> replies = new ArrayList<>();
    Multimaps.asMap(Multimaps.index(targets, target -> target.name.fingerprint()))
        .forEach(
            (cache, cacheTargets) -> {
              if (cache.hasFilter()) {
                replies.add(
                    new BloomFilter(connection, cache)
                        .add(Lists.transform(cacheTargets, target -> target.name)));
              }
              Duration delay = secondDeleteDelays.get(cache);
              if (delay != null) {
                queueSecondDeletes(connection, cacheTargets, delay);
              }
              RefreshQueue refreshes = refreshQueues.get(cache);
              replies.add(
                  refreshes == null
                      ? connection.unlink(Lists.transform(cacheTargets, target -> target.key))
                      : deleteEach(connection, cacheTargets)
                          .thenAccept(cached -> queueRefreshes(refreshes, cache, cached)));
            });
    return CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new));
  }

  /** Deletes the keys with one command each, and returns the names of the keys that existed. */
  private static CompletableFuture<List<EntryName>> deleteEach(
      ShardConnection connection, List<DecodedInvalidationRecord.TargetKey> targets) {
    List<CompletableFuture<Long>> deleted =
        targets.stream()
            .map(target -> connection.<Long>call(redis -> redis.unlink(target.key)))
            .toList();
    return CompletableFuture.allOf(deleted.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            all ->
                IntStream.range(0, targets.size())
                    .filter(i -> deleted.get(i).join() > 0)
                    .mapToObj(i -> targets.get(i).name)
                    .toList());
  }

  private void queueRefreshes(RefreshQueue refreshes, Fingerprint cache, List<EntryName> names) {
    warnUnlessQueued(
        refreshes.offer(names),
        "Cannot queue changed keys of cache '"
            + cache.cache()
            + "' for refresh, so readers will load them");
  }

  private void queueSecondDeletes(
      ShardConnection connection,
      List<DecodedInvalidationRecord.TargetKey> targets,
      Duration delay) {
    warnUnlessQueued(
        new DelayedDeleteQueue(connection)
            .add(
                Lists.transform(targets, target -> target.key),
                System.currentTimeMillis() + delay.toMillis()),
        "Cannot queue evicted keys for their second delete");
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A mark never waits for these queues.
  private void warnUnlessQueued(CompletableFuture<Boolean> queued, String consequence) {
    queued.whenComplete(
        (added, failure) -> {
          if ((failure != null || !added) && warnings.tryAcquire()) {
            log.warn(
                "{}: {}",
                consequence,
                failure == null ? "the queue is full" : Exceptions.describe(failure));
          }
        });
  }
}
