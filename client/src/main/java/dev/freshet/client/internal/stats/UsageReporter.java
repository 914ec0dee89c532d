package dev.freshet.client.internal.stats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.freshet.client.Source;
import dev.freshet.core.Exceptions;
import dev.freshet.core.ops.UsageCounterId;
import dev.freshet.core.redis.AnyShardSelector;
import dev.freshet.core.redis.RedisErrors;
import dev.freshet.core.redis.ShardRouter;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds one client's counts of reads and loads to the totals that Redis keeps for all clients.
 * {@code ModeAndUsageSync} calls it once a second. A report that fails is not sent again, since it
 * may have arrived.
 */
public final class UsageReporter {
  private static final Logger log = LoggerFactory.getLogger(UsageReporter.class);

  private final AnyShardSelector anyShard;
  private final AtomicBoolean warned = new AtomicBoolean();

  // All are guarded by this object's monitor.
  private final Map<String, CacheStats> statsByCache = new HashMap<>();
  private final Map<UsageCounterId, Long> reported = new HashMap<>();
  private CompletableFuture<?> sending = completedFuture(null);

  public UsageReporter(ShardRouter shards) {
    this.anyShard = new AnyShardSelector(shards);
  }

  public synchronized void add(String cache, CacheStats stats) {
    statsByCache.put(cache, stats);
  }

  /**
   * Sends what was counted since the last report, unless that report is still being sent. The
   * result never fails.
   */
  public synchronized CompletableFuture<?> report() {
    if (sending.isDone()) {
      Map<UsageCounterId, Long> amounts = new HashMap<>();
      statsByCache.forEach((cache, stats) -> collectDeltas(cache, stats, amounts));
      if (!amounts.isEmpty()) {
        sending =
            anyShard
                .ask(connection -> UsageCounterId.add(connection, amounts))
                .exceptionally(this::noteFailure);
      }
    }
    return sending;
  }

  /** Logs once that Redis refused the command. Reads hit all other failures too, and log them. */
  private boolean noteFailure(Throwable failure) {
    if (RedisErrors.isRefusal(failure) && !warned.getAndSet(true)) {
      log.warn(
          "The dashboard leaves out this client's reads, since its Redis user lacks +hincrby: {}",
          Exceptions.describe(failure));
    }
    return false;
  }

  private void collectDeltas(String cache, CacheStats stats, Map<UsageCounterId, Long> amounts) {
    for (UsageCounterId.UsageKind count : UsageCounterId.UsageKind.values()) {
      UsageCounterId usage = new UsageCounterId(cache, count);
      long total = total(stats, count);
      long before = requireNonNullElse(reported.put(usage, total), 0L);
      if (total > before) {
        amounts.put(usage, total - before);
      }
    }
  }

  private static long total(CacheStats stats, UsageCounterId.UsageKind count) {
    return switch (count) {
      case NEAR, REDIS, COPY, FILTER, LOADER ->
          requireNonNull(stats.reads.get(Source.valueOf(count.name()))).sum();
      case STALE_READS -> stats.staleReads.sum();
      case LOADS -> stats.loads.count().sum();
      case FAILED_LOADS -> stats.failedLoads.count().sum();
      case REJECTED_LOADS -> stats.rejectedLoads.sum();
      case LOAD_MICROS ->
          NANOSECONDS.toMicros(stats.loads.nanos().sum() + stats.failedLoads.nanos().sum());
      case SHADOW_MATCHES -> stats.shadowMatches.sum();
      case SHADOW_MISMATCHES -> stats.shadowMismatches.sum();
    };
  }
}
