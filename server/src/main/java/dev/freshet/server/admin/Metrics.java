package dev.freshet.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import dev.freshet.core.ops.Mode;
import dev.freshet.core.ops.Usage;
import dev.freshet.core.ops.WarmingRun;
import dev.freshet.server.watch.CacheStatus;
import dev.freshet.server.watch.Status;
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

/** The {@link Status} and this JVM's own figures, for Prometheus. The manual lists the names. */
final class Metrics {
  private final PrometheusRegistry registry = new PrometheusRegistry();

  Metrics(Supplier<Optional<Status>> status) {
    JvmMemoryMetrics.builder().register(registry);
    JvmThreadsMetrics.builder().register(registry);
    ProcessMetrics.builder().register(registry);
    registry.register(
        (MultiCollector) () -> status.get().map(Metrics::of).orElse(MetricSnapshots.of()));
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

  private static MetricSnapshots of(Status status) {
    Samples all = new Samples(status.name());
    String lag = "Each stage's share of the age of the oldest mark";
    all.seconds("stage_lag_seconds", lag, status.lags().logMs(), "stage", "log");
    all.seconds("stage_lag_seconds", lag, status.lags().kafkaMs(), "stage", "kafka");
    all.seconds("stage_lag_seconds", lag, status.lags().shardsMs(), "stage", "shards");
    for (Status.Stage stage : Status.Stage.values()) {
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
    for (Status.ShardLag shard : status.shards()) {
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
      Samples own = all.with("cache", cache.name());
      addState(own, cache);
      if (status.shards().stream().anyMatch(Status.ShardLag::up)) {
        addStored(own, cache);
      }
      addUsage(own, cache);
      Optional.ofNullable(cache.warming()).ifPresent(run -> addWarming(own, run));
      Optional.ofNullable(cache.audit()).ifPresent(audit -> addAudit(own, audit));
    }
    return all.snapshots();
  }

  private static void addState(Samples own, CacheStatus cache) {
    own.flag(
        "cache_fresh", "Whether every mark vouches for the cache within its bound", cache.fresh());
    own.seconds(
        "cache_lag_seconds", "The age of the oldest mark, if all list the cache", cache.lagMs());
    own.seconds("cache_max_staleness_seconds", "The bound", cache.maxStalenessMs());
  }

  private static void addStored(Samples own, CacheStatus cache) {
    own.counter("cache_flushes", "Flushes of the cache", cache.flushes());
    for (Mode mode : Mode.values()) {
      own.flag(
          "cache_mode",
          "Whether the cache is in this mode",
          cache.mode().equals(mode.toString()),
          "mode",
          mode.toString());
    }
  }

  private static void addUsage(Samples own, CacheStatus cache) {
    for (Usage.Count source : Usage.Count.sources()) {
      own.counter(
          "fleet_reads",
          "Keys that all clients served",
          cache.used(source),
          "source",
          CacheStatus.word(source));
    }
    own.counter(
        "fleet_stale_reads",
        "Keys that were served past the bound",
        cache.used(Usage.Count.STALE_READS));
    String loads = "Calls of a loader, by all clients";
    own.counter("fleet_loads", loads, cache.used(Usage.Count.LOADS), "outcome", "success");
    own.counter("fleet_loads", loads, cache.used(Usage.Count.FAILED_LOADS), "outcome", "failure");
    own.counter(
        "fleet_loads", loads, cache.used(Usage.Count.REJECTED_LOADS), "outcome", "rejected");
    own.counter(
        "fleet_load_seconds",
        "The time that loaders ran",
        cache.used(Usage.Count.LOAD_MICROS) / 1e6);
    String shadow = "Cached values that were compared with a load, in mode shadow";
    own.counter(
        "fleet_shadow_reads", shadow, cache.used(Usage.Count.SHADOW_MATCHES), "outcome", "match");
    own.counter(
        "fleet_shadow_reads",
        shadow,
        cache.used(Usage.Count.SHADOW_MISMATCHES),
        "outcome",
        "mismatch");
  }

  private static void addWarming(Samples own, WarmingRun run) {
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
                own.gauge(
                    "warming_keys", "The keys of the latest warming run", keys, "state", state));
  }

  private static void addAudit(Samples own, CacheStatus.AuditCounts audit) {
    own.seconds("audit_time_seconds", "When the latest audit ended", audit.timeMs());
    own.seconds(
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
                own.gauge(
                    "audit_entries",
                    "The entries of the latest audit",
                    entries,
                    "outcome",
                    outcome));
  }
}
