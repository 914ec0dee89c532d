package dev.freshet.server.status;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.google.common.collect.ImmutableMap;
import dev.freshet.core.mark.FlushHistory;
import dev.freshet.core.ops.AuditResult;
import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.ModeOverride;
import dev.freshet.core.ops.UsageCounterId;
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
 * One cache's part of the {@link DeploymentStatus}. The components' names appear in its JSON.
 *
 * @param observed whether the cache's dependencies come from its loads' SQL. Its lag and its
 *     flushes are then those of the stamps.
 * @param lagMs the lag of the shard that is furthest behind; null if some shard's mark omits the
 *     cache
 * @param fresh whether the marks of all shards vouch for the cache within its bound
 * @param flushes the highest flush count of any shard
 * @param usage the counts of all clients together, keyed by the lower-case names of {@link
 *     UsageCounterId.UsageKind}
 * @param recentLoads null if no load has been reported to a shard that answers
 * @param mostlyUnvouched see {@link RecentLoads#areMostlyUnvouched}
 */
public record CacheStatus(
    String name,
    boolean observed,
    long maxStalenessMs,
    @Nullable Long lagMs,
    boolean fresh,
    String mode,
    @Nullable Long modeUntilMs,
    long flushes,
    @Nullable LastFlush lastFlush,
    Map<String, Long> usage,
    @Nullable RecentLoads recentLoads,
    boolean mostlyUnvouched,
    @JsonIgnore LoadTotals loadTotals,
    @Nullable WarmingRunStatus warming,
    @Nullable AuditCounts audit) {

  /** The cache's latest flush. If a table caused the flush, {@code cause} names the table. */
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
      DeploymentState state,
      Map<String, ModeOverride> overrides,
      FleetCounts fleet) {
    String name = cache.name();
    Fingerprint fingerprint = cache.listedAs();
    List<Long> lags =
        state.answeringShards().stream()
            .flatMap(shard -> shard.lagOf(fingerprint).stream())
            .toList();
    Long lag =
        lags.isEmpty() || lags.size() < state.allShards().size() ? null : Collections.max(lags);
    long bound = cache.tuning().maxStaleness().toMillis();
    long skew = cache.tuning().clockSkew().toMillis();
    Optional<ModeOverride> override =
        Optional.ofNullable(overrides.get(name))
            .filter(given -> given.modeAt(state.time()) != CacheMode.ON);
    List<FlushHistory> flushes =
        state.answeringShards().stream()
            .flatMap(shard -> shard.mark().flushesOf(fingerprint).stream())
            .toList();
    Optional<RecentLoads> recent = fleet.reports().recentLoads(name);
    return new CacheStatus(
        name,
        cache.isObserved(),
        bound,
        lag,
        lag != null && lag + skew <= bound && -Collections.min(lags) <= skew,
        override.map(ModeOverride::mode).orElse(CacheMode.ON).toString(),
        override
            .map(ModeOverride::until)
            .filter(until -> until != ModeOverride.NO_EXPIRY)
            .orElse(null),
        flushes.stream().mapToLong(FlushHistory::count).max().orElse(0),
        flushes.stream()
            .max(Comparator.comparingLong(FlushHistory::time))
            .map(last -> new LastFlush(last.time(), last.cause()))
            .orElse(null),
        Stream.of(UsageCounterId.UsageKind.values())
            .collect(
                ImmutableMap.toImmutableMap(
                    CacheStatus::usageKey,
                    count -> fleet.usage().getOrDefault(new UsageCounterId(name, count), 0L))),
        recent.orElse(null),
        recent
            .filter(loads -> loads.areMostlyUnvouched(state.time(), cache.tuning().maxStaleness()))
            .isPresent(),
        LoadTotals.of(fleet.findingTotals().getOrDefault(name, Map.of())),
        state.redis().value().map(redis -> redis.warming().get(name)).orElse(null),
        state
            .redis()
            .value()
            .map(redis -> redis.audits().get(name))
            .map(AuditCounts::of)
            .orElse(null));
  }

  /** Returns the key of a count in {@link #usage}. */
  public static String usageKey(UsageCounterId.UsageKind count) {
    return count.name().toLowerCase(Locale.ROOT);
  }

  /** Returns one count, summed over all clients. */
  public long usageCount(UsageCounterId.UsageKind count) {
    return requireNonNull(usage.get(usageKey(count)));
  }
}
