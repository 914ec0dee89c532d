package dev.freshet.server.status;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Formats the {@link DeploymentStatus} for a terminal. */
public final class StatusFormatter {
  private static final Duration RECENT = Duration.ofHours(1);
  private static final int MAX_TABLES = 3;

  private StatusFormatter() {}

  /** Returns the lines, without a line break at the end. */
  public static String of(DeploymentStatus status) {
    List<String> lines = new ArrayList<>();
    for (CacheStatus cache : status.caches()) {
      lines.add(line(cache, status.timeMs()));
      loadsLine(cache).ifPresent(lines::add);
    }
    for (DeploymentStatus.ShardLag shard : status.shards()) {
      String last = shard.lastFlush() == null ? "" : " (last: " + shard.lastFlush() + ")";
      lines.add(
          "shard %s: %s, %d flush(es)%s"
              .formatted(shard.address(), lag(shard.lagMs()), shard.flushes(), last));
    }
    DeploymentStatus.Lags lags = status.lags();
    lines.add(
        "lag by stage: log %s, Kafka %s, shards %s"
            .formatted(millis(lags.logMs()), millis(lags.kafkaMs()), millis(lags.shardsMs())));
    Optional.ofNullable(status.slot()).ifPresent(slot -> lines.add(line(slot)));
    Optional.ofNullable(status.deadLetters())
        .ifPresent(count -> lines.add("dead letters: " + count));
    for (DeploymentStatus.StatusFinding finding : status.findings()) {
      lines.add(
          (finding.problem() ? "problem: " : "warning: ")
              + finding.text()
              + remedy(finding.remedy()));
    }
    Optional.ofNullable(status.stalled())
        .ifPresent(
            stall ->
                lines.add(
                    "stalled at " + stall.stage() + ": " + stall.cause() + remedy(stall.remedy())));
    lines.add(verdict(status));
    return String.join("\n", lines);
  }

  private static String verdict(DeploymentStatus status) {
    if (status.verdict() == DeploymentStatus.Verdict.BEHIND) {
      return "Not healthy. Reads keep their bound, at the cost of more loads (but not under"
          + " serve-stale).";
    }
    return !status.ok()
        ? "Not healthy."
        : status.stalled() == null ? "Healthy." : "Within every bound, for now.";
  }

  private static String line(CacheStatus cache, long now) {
    String line =
        "cache %s: %s, max-staleness %d ms"
            .formatted(cache.name(), lag(cache.lagMs()), cache.maxStalenessMs());
    CacheStatus.LastFlush last = cache.lastFlush();
    return last == null || now - last.timeMs() > RECENT.toMillis()
        ? line
        : "%s; %d flush(es), the last %d s ago: %s"
            .formatted(
                line, cache.flushes(), Math.max(0, now - last.timeMs()) / 1_000, last.cause());
  }

  /** Empty for a declared cache of which there is nothing to say. */
  private static Optional<String> loadsLine(CacheStatus cache) {
    RecentLoads loads = cache.recentLoads();
    if (loads == null) {
      return Optional.of("  observed; nothing is known of its loads")
          .filter(line -> cache.observed());
    }
    if (!cache.observed() && loads.unvouchedLoads() == 0 && loads.invalidatedBy().isEmpty()) {
      return Optional.empty();
    }
    String tables =
        loads.invalidatedBy().stream()
            .limit(MAX_TABLES)
            .map(table -> table.subject() + " (" + table.loads() + ")")
            .collect(joining(", "));
    return Optional.of(
        "  %s%d of its latest %d load(s) unvouched%s%s"
            .formatted(
                cache.observed() ? "observed; " : "",
                loads.unvouchedLoads(),
                loads.loads(),
                loads.mainObstacle().map(main -> " (most often " + main.reason() + ")").orElse(""),
                tables.isEmpty() ? "" : "; invalidated most by " + tables));
  }

  private static String line(DeploymentStatus.LogRetentionStatus slot) {
    return "%s: %s, %s %d kB of %s"
        .formatted(
            slot.words().savedPosition(),
            slot.active() ? "active" : "inactive",
            slot.words().keepsLog() ? "keeps" : "needs",
            slot.retainedWalBytes() / 1024,
            slot.words().log());
  }

  private static String remedy(String command) {
    return command.isEmpty() ? "" : "\n  try: " + command;
  }

  private static String lag(@Nullable Long millis) {
    return millis == null ? "no mark" : "lag " + millis + " ms";
  }

  private static String millis(@Nullable Long millis) {
    return millis == null ? "unknown" : millis + " ms";
  }
}
