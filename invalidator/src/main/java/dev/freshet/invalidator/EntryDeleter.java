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
 * Applies invalidations to one shard: it deletes entries, tells Bloom filters of their keys, and
 * offers the warmer those that were cached and are to be refreshed. It queues the keys of {@code
 * evict} rules for their second delete.
 */
final class EntryDeleter {
  private static final Logger log = LoggerFactory.getLogger(EntryDeleter.class);

  private final Map<Fingerprint, RefreshQueue> refreshed = new HashMap<>();
  private final Map<Fingerprint, Duration> delays = new HashMap<>();
  private final LogThrottle warnings = LogThrottle.everyMinute();

  EntryDeleter(DeploymentSettings deployment, ShardRouter shards) {
    deployment
        .rules()
        .forEach(
            rule -> rule.delay().ifPresent(delay -> delays.put(rule.cache().fingerprint(), delay)));
    for (CacheSettings cache : deployment.caches().values()) {
      if (cache.tuning().onChange() == CacheTuning.ChangePolicy.REFRESH) {
        refreshed.put(cache.fingerprint(), new RefreshQueue(shards, cache.fingerprint()));
      }
    }
  }

  /** Ends when the shard has applied all that a mark must not pass. */
  CompletableFuture<Void> apply(ShardConnection link, List<DecodedRecord.TargetKey> targets) {
    List<CompletableFuture<?>> replies = new ArrayList<>();
    Multimaps.asMap(Multimaps.index(targets, target -> target.name.fingerprint()))
        .forEach(
            (cache, own) -> {
              if (cache.hasFilter()) {
                replies.add(
                    new BloomFilter(link, cache).add(Lists.transform(own, target -> target.name)));
              }
              Duration delay = delays.get(cache);
              if (delay != null) {
                deleteAgain(link, own, delay);
              }
              RefreshQueue refreshes = refreshed.get(cache);
              replies.add(
                  refreshes == null
                      ? link.unlink(Lists.transform(own, target -> target.key))
                      : deleteEach(link, own)
                          .thenAccept(cached -> offer(refreshes, cache, cached)));
            });
    return CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new));
  }

  /** Returns the names of those that were there. */
  private static CompletableFuture<List<EntryName>> deleteEach(
      ShardConnection link, List<DecodedRecord.TargetKey> targets) {
    List<CompletableFuture<Long>> deleted =
        targets.stream().map(target -> link.<Long>call(redis -> redis.unlink(target.key))).toList();
    return CompletableFuture.allOf(deleted.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            all ->
                IntStream.range(0, targets.size())
                    .filter(i -> deleted.get(i).join() > 0)
                    .mapToObj(i -> targets.get(i).name)
                    .toList());
  }

  private void offer(RefreshQueue refreshes, Fingerprint cache, List<EntryName> names) {
    warnUnless(
        refreshes.offer(names),
        "Changed keys of cache '" + cache.cache() + "' are left to their readers to load");
  }

  private void deleteAgain(
      ShardConnection link, List<DecodedRecord.TargetKey> targets, Duration delay) {
    warnUnless(
        new DelayedDeleteQueue(link)
            .add(
                Lists.transform(targets, target -> target.key),
                System.currentTimeMillis() + delay.toMillis()),
        "Evicted keys get no second delete");
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A queue never holds up a mark.
  private void warnUnless(CompletableFuture<Boolean> queued, String consequence) {
    queued.whenComplete(
        (added, failure) -> {
          if ((failure != null || !added) && warnings.allows()) {
            log.warn(
                "{}: {}",
                consequence,
                failure == null ? "too many wait" : Exceptions.describe(failure));
          }
        });
  }
}
