package dev.freshet.invalidator;

import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import dev.freshet.core.Failures;
import dev.freshet.core.Throttle;
import dev.freshet.core.entry.Refreshes;
import dev.freshet.core.evict.SecondDeletes;
import dev.freshet.core.filter.Filter;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.Tuning;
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
final class Eraser {
  private static final Logger log = LoggerFactory.getLogger(Eraser.class);

  private final Map<Fingerprint, Refreshes> refreshed = new HashMap<>();
  private final Map<Fingerprint, Duration> delays = new HashMap<>();
  private final Throttle warnings = Throttle.everyMinute();

  Eraser(Deployment deployment, Shards shards) {
    deployment
        .rules()
        .forEach(
            rule -> rule.delay().ifPresent(delay -> delays.put(rule.cache().fingerprint(), delay)));
    for (CacheSettings cache : deployment.caches().values()) {
      if (cache.tuning().onChange() == Tuning.OnChange.REFRESH) {
        refreshed.put(cache.fingerprint(), new Refreshes(shards, cache.fingerprint()));
      }
    }
  }

  /** Ends when the shard has applied all that a mark must not pass. */
  CompletableFuture<Void> apply(Link link, List<Delivery.Target> targets) {
    List<CompletableFuture<?>> replies = new ArrayList<>();
    Multimaps.asMap(Multimaps.index(targets, target -> target.name.fingerprint()))
        .forEach(
            (cache, own) -> {
              if (cache.hasFilter()) {
                replies.add(
                    new Filter(link, cache).add(Lists.transform(own, target -> target.name)));
              }
              Duration delay = delays.get(cache);
              if (delay != null) {
                deleteAgain(link, own, delay);
              }
              Refreshes refreshes = refreshed.get(cache);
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
      Link link, List<Delivery.Target> targets) {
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

  private void offer(Refreshes refreshes, Fingerprint cache, List<EntryName> names) {
    warnUnless(
        refreshes.offer(names),
        "Changed keys of cache '" + cache.cache() + "' are left to their readers to load");
  }

  private void deleteAgain(Link link, List<Delivery.Target> targets, Duration delay) {
    warnUnless(
        new SecondDeletes(link)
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
                failure == null ? "too many wait" : Failures.describe(failure));
          }
        });
  }
}
