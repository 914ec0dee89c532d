package dev.freshet.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.freshet.core.Failures;
import dev.freshet.core.ops.Usage;
import dev.freshet.core.redis.AnyShard;
import dev.freshet.core.redis.Replies;
import dev.freshet.core.redis.Shards;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds what one client's caches have counted to the fleet's counts. A report that fails is not sent
 * again, since it may have arrived.
 */
final class UsageReporter {
  private static final Logger log = LoggerFactory.getLogger(UsageReporter.class);

  private final AnyShard anyShard;
  private final AtomicBoolean warned = new AtomicBoolean();

  // All are guarded by this object's monitor.
  private final Map<String, Tally> tallies = new HashMap<>();
  private final Map<Usage, Long> reported = new HashMap<>();
  private CompletableFuture<?> sending = completedFuture(null);

  UsageReporter(Shards shards) {
    this.anyShard = new AnyShard(shards);
  }

  synchronized void add(String cache, Tally tally) {
    tallies.put(cache, tally);
  }

  /** Sends what is new, unless the last report is still on its way. The result never fails. */
  synchronized CompletableFuture<?> report() {
    if (sending.isDone()) {
      Map<Usage, Long> amounts = new HashMap<>();
      tallies.forEach((cache, tally) -> noteNew(cache, tally, amounts));
      if (!amounts.isEmpty()) {
        sending = anyShard.ask(link -> Usage.add(link, amounts)).exceptionally(this::noteFailure);
      }
    }
    return sending;
  }

  /** Reads meet all other failures too, and say so. */
  private boolean noteFailure(Throwable failure) {
    if (Replies.isRefusal(failure) && !warned.getAndSet(true)) {
      log.warn(
          "The dashboard leaves out this client's reads, since its Redis user lacks +hincrby: {}",
          Failures.describe(failure));
    }
    return false;
  }

  private void noteNew(String cache, Tally tally, Map<Usage, Long> amounts) {
    for (Usage.Count count : Usage.Count.values()) {
      Usage usage = new Usage(cache, count);
      long total = total(tally, count);
      long before = requireNonNullElse(reported.put(usage, total), 0L);
      if (total > before) {
        amounts.put(usage, total - before);
      }
    }
  }

  private static long total(Tally tally, Usage.Count count) {
    return switch (count) {
      case NEAR, REDIS, COPY, FILTER, LOADER ->
          requireNonNull(tally.reads.get(Source.valueOf(count.name()))).sum();
      case STALE_READS -> tally.staleReads.sum();
      case LOADS -> tally.loads.count().sum();
      case FAILED_LOADS -> tally.failedLoads.count().sum();
      case REJECTED_LOADS -> tally.rejectedLoads.sum();
      case LOAD_MICROS ->
          NANOSECONDS.toMicros(tally.loads.nanos().sum() + tally.failedLoads.nanos().sum());
      case SHADOW_MATCHES -> tally.shadowMatches.sum();
      case SHADOW_MISMATCHES -> tally.shadowMismatches.sum();
    };
  }
}
