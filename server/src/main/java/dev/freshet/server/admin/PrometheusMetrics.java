package dev.freshet.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.UsageCounterId;
import dev.freshet.core.ops.WarmingRunStatus;
import dev.freshet.server.status.CacheStatus;
import dev.freshet.server.status.DeploymentStatus;
import dev.freshet.server.status.LoadTotals;
import dev.freshet.server.status.RecentLoads;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.instrumentation.jvm.JvmMemoryMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmThreadsMetrics;
import io.prometheus.metrics.instrumentation.jvm.ProcessMetrics;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Exports the {@link DeploymentStatus} and this JVM's own metrics to Prometheus. The manual lists
 * the metrics' names.
 */
final class PrometheusMetrics {
  private final PrometheusRegistry registry = new PrometheusRegistry();

  PrometheusMetrics(Supplier<Optional<DeploymentStatus>> status) {
    JvmMemoryMetrics.builder().register(registry);
    JvmThreadsMetrics.builder().register(registry);
    ProcessMetrics.builder().register(registry);
    registry.register(
        (MultiCollector)
            () -> status.get().map(PrometheusMetrics::of).orElse(MetricSnapshots.of()));
  }

  String text() {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try {
      PrometheusTextFormatWriter.create().write(text, registry.scrape());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString(UTF_8);
  }

  private static MetricSnapshots of(DeploymentStatus status) {
    PrometheusSamples all = new PrometheusSamples(status.name());
    String lag = "Each stage's share of the age of the oldest mark";
    all.seconds("stage_lag_seconds", lag, status.lags().logMs(), "stage", "log");
    all.seconds("stage_lag_seconds", lag, status.lags().kafkaMs(), "stage", "kafka");
    all.seconds("stage_lag_seconds", lag, status.lags().shardsMs(), "stage", "shards");
    for (DeploymentStatus.Stage stage : DeploymentStatus.Stage.values()) {
      all.flag(
          "stalled",
          "Whether this stage holds the pipeline up",
          status.stalled() != null && status.stalled().stage() == stage,
          "stage",
          stage.toString());
    }
    status
        .reachable()
        .forEach(
            (system, up) ->
                all.flag("reachable", "Whether the system answers", up, "system", system));
    for (DeploymentStatus.ShardLag shard : status.shards()) {
      all.flag("shard_up", "Whether the shard answers", shard.up(), "shard", shard.address());
      all.seconds(
          "shard_lag_seconds",
          "The age of the shard's mark",
          shard.lagMs(),
          "shard",
          shard.address());
    }
    all.gauge(
        "retained_log_bytes",
        "The log that the cdc-consumer still needs",
        status.slot() == null ? null : status.slot().retainedWalBytes());
    all.gauge("dead_letters", "Dead letters that wait", status.deadLetters());
    all.gauge("hot_keys", "Keys that are hot or pinned", status.hotKeys());
    for (CacheStatus cache : status.caches()) {
      PrometheusSamples samples = all.with("cache", cache.name());
      addState(samples, cache);
      if (status.shards().stream().anyMatch(DeploymentStatus.ShardLag::up)) {
        addStored(samples, cache);
      }
      addUsage(samples, cache);
      addFindings(samples, cache);
      Optional.ofNullable(cache.warming()).ifPresent(run -> addWarming(samples, run));
      Optional.ofNullable(cache.audit()).ifPresent(audit -> addAudit(samples, audit));
    }
    return all.snapshots();
  }

  private static void addState(PrometheusSamples samples, CacheStatus cache) {
    samples.flag(
        "cache_fresh", "Whether every mark vouches for the cache within its bound", cache.fresh());
    samples.seconds(
        "cache_lag_seconds", "The age of the oldest mark, if all list the cache", cache.lagMs());
    samples.seconds("cache_max_staleness_seconds", "The bound", cache.maxStalenessMs());
  }

  private static void addStored(PrometheusSamples samples, CacheStatus cache) {
    samples.counter("cache_flushes", "Flushes of the cache", cache.flushes());
    for (CacheMode mode : CacheMode.values()) {
      samples.flag(
          "cache_mode",
          "Whether the cache is in this mode",
          cache.mode().equals(mode.toString()),
          "mode",
          mode.toString());
    }
  }

  private static void addUsage(PrometheusSamples samples, CacheStatus cache) {
    for (UsageCounterId.UsageKind source : UsageCounterId.UsageKind.sources()) {
      samples.counter(
          "fleet_reads",
          "Keys that all clients served",
          cache.usageCount(source),
          "source",
          CacheStatus.usageKey(source));
    }
    samples.counter(
        "fleet_stale_reads",
        "Keys that were served past the bound",
        cache.usageCount(UsageCounterId.UsageKind.STALE_READS));
    String loads = "Calls of a loader, by all clients";
    samples.counter(
        "fleet_loads",
        loads,
        cache.usageCount(UsageCounterId.UsageKind.LOADS),
        "outcome",
        "success");
    samples.counter(
        "fleet_loads",
        loads,
        cache.usageCount(UsageCounterId.UsageKind.FAILED_LOADS),
        "outcome",
        "failure");
    samples.counter(
        "fleet_loads",
        loads,
        cache.usageCount(UsageCounterId.UsageKind.REJECTED_LOADS),
        "outcome",
        "rejected");
    samples.counter(
        "fleet_load_seconds",
        "The time that loaders ran",
        cache.usageCount(UsageCounterId.UsageKind.LOAD_MICROS) / 1e6);
    String shadow = "Cached values that were compared with a load, in mode shadow";
    samples.counter(
        "fleet_shadow_reads",
        shadow,
        cache.usageCount(UsageCounterId.UsageKind.SHADOW_MATCHES),
        "outcome",
        "match");
    samples.counter(
        "fleet_shadow_reads",
        shadow,
        cache.usageCount(UsageCounterId.UsageKind.SHADOW_MISMATCHES),
        "outcome",
        "mismatch");
  }

  private static void addFindings(PrometheusSamples samples, CacheStatus cache) {
    cache
        .loadTotals()
        .unvouched()
        .forEach(
            (reason, loads) ->
                samples.counter(
                    "fleet_unvouched_loads",
                    "Loaded keys that no mark vouches for, or that were not stored",
                    loads,
                    "reason",
                    reason));
    cache
        .loadTotals()
        .invalidated()
        .forEach(
            (table, entries) ->
                samples.counter(
                    "fleet_invalidations",
                    "Entries that were loaded again because the table had changed",
                    entries,
                    "table",
                    table));
    RecentLoads loads = cache.recentLoads();
    if (loads == null) {
      return;
    }
    if (loads.complete() || cache.mostlyUnvouched()) {
      samples.flag(
          "cache_mostly_unvouched",
          "Whether most of the latest loads are unvouched",
          cache.mostlyUnvouched());
    }
    loads.misdeclared().stream()
        .map(RecentLoads.CountedFinding::subject)
        .distinct()
        .limit(LoadTotals.MAX_TABLES)
        .forEach(
            table ->
                samples.flag(
                    "cache_misdeclared",
                    "Loads read this table in a way that the declaration does not cover",
                    true,
                    "table",
                    table));
  }

  private static void addWarming(PrometheusSamples samples, WarmingRunStatus run) {
    ImmutableMap.of(
            "expected",
            run.expected(),
            "loaded",
            run.loaded(),
            "skipped",
            run.skipped(),
            "failed",
            run.failed())
        .forEach(
            (state, keys) ->
                samples.gauge(
                    "warming_keys", "The keys of the latest warming run", keys, "state", state));
  }

  private static void addAudit(PrometheusSamples samples, CacheStatus.AuditCounts audit) {
    samples.seconds("audit_time_seconds", "When the latest audit ended", audit.timeMs());
    samples.seconds(
        "audit_last_stuck_time_seconds",
        "When an audit last found a stuck entry, repaired or not; 0 if none has",
        Objects.requireNonNullElse(audit.lastStuckMs(), 0L));
    ImmutableMap.of(
            "equal",
            audit.equal(),
            "in_flight",
            audit.inFlight(),
            "stuck",
            audit.stuck(),
            "repaired",
            audit.repaired(),
            "undecided",
            audit.undecided())
        .forEach(
            (outcome, entries) ->
                samples.gauge(
                    "audit_entries",
                    "The entries of the latest audit",
                    entries,
                    "outcome",
                    outcome));
  }
}
