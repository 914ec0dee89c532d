package dev.freshet.server.watch;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import dev.freshet.core.mark.Flushes;
import dev.freshet.core.ops.Audit;
import dev.freshet.core.ops.Mode;
import dev.freshet.core.ops.Order;
import dev.freshet.core.ops.Usage;
import dev.freshet.core.ops.WarmingRun;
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
 * One cache's part of the {@link Status}.
 *
 * @param lagMs that of the shard furthest behind; null if some shard's mark omits the cache
 * @param fresh whether the marks of all shards vouch for it within its bound
 * @param flushes as counted by the shard that has seen the most
 * @param usage what all clients have counted, by the names of {@link Usage.Count} in lower case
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
    @Nullable WarmingRun warming,
    @Nullable AuditCounts audit) {

  /** The cause names the table, if one was to blame. */
  public record LastFlush(long timeMs, String cause) {}

  /** An {@link Audit} without its keys. */
  public record AuditCounts(
      long timeMs,
      @Nullable Long lastStuckMs,
      long equal,
      long inFlight,
      long stuck,
      long repaired,
      long undecided) {

    /** Leaves out the keys. */
    public static AuditCounts of(Audit audit) {
      return new AuditCounts(
          audit.time(),
          audit.stuckAt() == Audit.NEVER ? null : audit.stuckAt(),
          audit.count(Audit.Outcome.EQUAL),
          audit.count(Audit.Outcome.IN_FLIGHT),
          audit.count(Audit.Outcome.STUCK),
          audit.count(Audit.Outcome.REPAIRED),
          audit.count(Audit.Outcome.UNDECIDED));
    }
  }

  static CacheStatus of(
      CacheSettings cache, Observation seen, Map<String, Order> orders, Map<Usage, Long> usage) {
    String name = cache.name();
    Fingerprint fingerprint = cache.fingerprint();
    List<Long> lags =
        seen.shards().stream().flatMap(shard -> shard.lagOf(fingerprint).stream()).toList();
    Long lag =
        lags.isEmpty() || lags.size() < seen.allShards().size() ? null : Collections.max(lags);
    long bound = cache.tuning().maxStaleness().toMillis();
    long skew = cache.tuning().clockSkew().toMillis();
    Optional<Order> order =
        Optional.ofNullable(orders.get(name)).filter(given -> given.modeAt(seen.time()) != Mode.ON);
    List<Flushes> flushes =
        seen.shards().stream()
            .flatMap(shard -> shard.mark().flushesOf(fingerprint).stream())
            .toList();
    return new CacheStatus(
        name,
        bound,
        lag,
        lag != null && lag + skew <= bound && -Collections.min(lags) <= skew,
        order.map(Order::mode).orElse(Mode.ON).toString(),
        order.map(Order::until).filter(until -> until != Order.FOR_GOOD).orElse(null),
        flushes.stream().mapToLong(Flushes::count).max().orElse(0),
        flushes.stream()
            .max(Comparator.comparingLong(Flushes::time))
            .map(last -> new LastFlush(last.time(), last.cause()))
            .orElse(null),
        Stream.of(Usage.Count.values())
            .collect(
                ImmutableMap.toImmutableMap(
                    CacheStatus::word, count -> usage.getOrDefault(new Usage(name, count), 0L))),
        seen.redis().value().map(redis -> redis.warming().get(name)).orElse(null),
        seen.redis()
            .value()
            .map(redis -> redis.audits().get(name))
            .map(AuditCounts::of)
            .orElse(null));
  }

  /** Returns what a count is called in {@link #usage}. */
  public static String word(Usage.Count count) {
    return count.name().toLowerCase(Locale.ROOT);
  }

  /** Returns one of the fleet's counts. */
  public long used(Usage.Count count) {
    return requireNonNull(usage.get(word(count)));
  }
}
