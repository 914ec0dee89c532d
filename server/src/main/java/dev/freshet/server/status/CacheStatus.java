package dev.freshet.server.status;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import dev.freshet.core.mark.FlushHistory;
import dev.freshet.core.ops.AuditResult;
import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.ModeOverride;
import dev.freshet.core.ops.UsageCounter;
import dev.freshet.core.ops.WarmingRunStatus;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One cache's part of the {@link DeploymentStatus}.
 *
 * @param lagMs that of the shard furthest behind; null if some shard's mark omits the cache
 * @param fresh whether the marks of all shards vouch for it within its bound
 * @param flushes as counted by the shard that has seen the most
 * @param usage what all clients have counted, by the names of {@link UsageCounter.UsageKind} in
 *     lower case
 */
public record CacheStatus(
    String name,
    long maxStalenessMs,
    @Nullable Long lagMs,
    boolean fresh,
    String mode,
    @Nullable Long modeUntilMs,
    long flushes,
    @Nullable LastFlush lastFlush,
    Map<String, Long> usage,
    @Nullable WarmingRunStatus warming,
    @Nullable AuditCounts audit) {

  /** The cause names the table, if one was to blame. */
  public record LastFlush(long timeMs, String cause) {}

  /** An {@link AuditResult} without its keys. */
  public record AuditCounts(
      long timeMs,
      @Nullable Long lastStuckMs,
      long equal,
      long inFlight,
      long stuck,
      long repaired,
      long undecided) {

    /** Leaves out the keys. */
    public static AuditCounts of(AuditResult audit) {
      return new AuditCounts(
          audit.time(),
          audit.stuckAt() == AuditResult.NEVER ? null : audit.stuckAt(),
          audit.count(AuditResult.AuditOutcome.EQUAL),
          audit.count(AuditResult.AuditOutcome.IN_FLIGHT),
          audit.count(AuditResult.AuditOutcome.STUCK),
          audit.count(AuditResult.AuditOutcome.REPAIRED),
          audit.count(AuditResult.AuditOutcome.UNDECIDED));
    }
  }

  static CacheStatus of(
      CacheSettings cache,
      DeploymentState seen,
      Map<String, ModeOverride> orders,
      Map<UsageCounter, Long> usage) {
    String name = cache.name();
    Fingerprint fingerprint = cache.fingerprint();
    List<Long> lags =
        seen.shards().stream().flatMap(shard -> shard.lagOf(fingerprint).stream()).toList();
    Long lag =
        lags.isEmpty() || lags.size() < seen.allShards().size() ? null : Collections.max(lags);
    long bound = cache.tuning().maxStaleness().toMillis();
    long skew = cache.tuning().clockSkew().toMillis();
    Optional<ModeOverride> order =
        Optional.ofNullable(orders.get(name))
            .filter(given -> given.modeAt(seen.time()) != CacheMode.ON);
    List<FlushHistory> flushes =
        seen.shards().stream()
            .flatMap(shard -> shard.mark().flushesOf(fingerprint).stream())
            .toList();
    return new CacheStatus(
        name,
        bound,
        lag,
        lag != null && lag + skew <= bound && -Collections.min(lags) <= skew,
        order.map(ModeOverride::mode).orElse(CacheMode.ON).toString(),
        order.map(ModeOverride::until).filter(until -> until != ModeOverride.FOR_GOOD).orElse(null),
        flushes.stream().mapToLong(FlushHistory::count).max().orElse(0),
        flushes.stream()
            .max(Comparator.comparingLong(FlushHistory::time))
            .map(last -> new LastFlush(last.time(), last.cause()))
            .orElse(null),
        Stream.of(UsageCounter.UsageKind.values())
            .collect(
                ImmutableMap.toImmutableMap(
                    CacheStatus::word,
                    count -> usage.getOrDefault(new UsageCounter(name, count), 0L))),
        seen.redis().value().map(redis -> redis.warming().get(name)).orElse(null),
        seen.redis()
            .value()
            .map(redis -> redis.audits().get(name))
            .map(AuditCounts::of)
            .orElse(null));
  }

  /** Returns what a count is called in {@link #usage}. */
  public static String word(UsageCounter.UsageKind count) {
    return count.name().toLowerCase(Locale.ROOT);
  }

  /** Returns one of the fleet's counts. */
  public long used(UsageCounter.UsageKind count) {
    return requireNonNull(usage.get(word(count)));
  }
}
