package dev.freshet.server.status;

import com.google.common.collect.Lists;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.ModeOverride;
import dev.freshet.core.ops.UsageCounter;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.EvictRule;
import dev.freshet.core.settings.Fingerprint;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Turns one {@link DeploymentState} into a {@link DeploymentStatus}, with its findings and verdict.
 */
final class StatusEvaluator {
  private static final String CHECK = "freshet check";

  private final DeploymentSettings deployment;
  private final DeploymentState seen;
  private final Map<UsageCounter, Long> usage;
  private final List<DeploymentStatus.StatusFinding> findings = new ArrayList<>();

  StatusEvaluator(
      DeploymentSettings deployment,
      DeploymentState deploymentState,
      Map<UsageCounter, Long> usage) {
    this.deployment = deployment;
    this.seen = deploymentState;
    this.usage = usage;
  }

  /** Call this only once per instance, because the findings accumulate. */
  DeploymentStatus status() {
    Map<String, Boolean> reachable = new LinkedHashMap<>();
    Optional.ofNullable(seen.database())
        .ifPresent(database -> reachable.put("database", answers(database)));
    reachable.put("kafka", answers(seen.kafka()));
    reachable.put("redis", answers(seen.redis()) && !seen.shards().isEmpty());
    DeploymentStatus.LogRetentionStatus slot = seen.databaseView().flatMap(this::slot).orElse(null);
    Long deadLetters = seen.kafka().value().map(KafkaState::deadLetters).orElse(null);
    if (deadLetters != null && deadLetters > 0) {
      problem("dead letters wait; see `freshet dead-letters list`", "freshet dead-letters replay");
    }
    List<DeploymentStatus.ShardLag> shards =
        seen.allShards().entrySet().stream()
            .map(each -> shard(each.getKey(), each.getValue()))
            .toList();
    Map<String, ModeOverride> overrides =
        ModeOverride.latest(Lists.transform(seen.shards(), RedisState.ShardState::orders));
    List<CacheStatus> caches =
        deployment.caches().values().stream().map(cache -> cache(cache, overrides)).toList();
    deployment.rules().forEach(this::examine);
    StageLagAnalyzer stages = new StageLagAnalyzer(deployment, seen);
    Optional<DeploymentStatus.Stall> stall = stages.stall();
    DeploymentStatus.Verdict verdict =
        !caches.stream().allMatch(CacheStatus::fresh)
            ? DeploymentStatus.Verdict.BEHIND
            : stall.isPresent() || !findings.isEmpty()
                ? DeploymentStatus.Verdict.AT_RISK
                : DeploymentStatus.Verdict.FRESH;
    return new DeploymentStatus(
        findings.stream().noneMatch(DeploymentStatus.StatusFinding::problem),
        deployment.name(),
        seen.time(),
        verdict,
        stall.orElse(null),
        stages.lags(),
        List.copyOf(findings),
        reachable,
        caches,
        shards,
        slot,
        deadLetters,
        seen.redis().value().map(redis -> redis.hotKeys().size()).orElse(0),
        KeyStatus.of(seen));
  }

  private boolean answers(ProbeResult<?> system) {
    Optional.ofNullable(system.failure()).ifPresent(failure -> problem(failure, CHECK));
    return system.failure() == null;
  }

  private Optional<DeploymentStatus.LogRetentionStatus> slot(
      DeploymentState.DatabaseState database) {
    CapturedDatabase.DatabaseTerms terms = database.words();
    Optional<CapturedDatabase.LogRetention> retention = database.retention();
    if (retention.isEmpty()) {
      problem("there is no " + terms.place(), "freshet run");
    } else if (retention.get().lost()) {
      problem(
          "the %s has lost %s; its replacement flushes every cache"
              .formatted(terms.place(), terms.log()),
          "freshet run");
    } else if (!retention.get().reading()) {
      problem(
          "no cdc-consumer is reading the "
              + (terms.keepsLog() ? terms.place() + ", which keeps " + terms.log() : terms.log()),
          "freshet run cdc-consumer");
    }
    return retention.map(
        slot -> new DeploymentStatus.LogRetentionStatus(slot.reading(), slot.bytes(), terms));
  }

  private DeploymentStatus.ShardLag shard(Shard shard, ProbeResult<RedisState.ShardState> result) {
    Optional.ofNullable(result.failure())
        .ifPresent(cause -> problem("the shard " + shard + " fails: " + cause, CHECK));
    Optional<ShardMark> mark = result.value().map(RedisState.ShardState::mark);
    return new DeploymentStatus.ShardLag(
        shard.toString(),
        mark.isPresent(),
        result.value().flatMap(RedisState.ShardState::lag).orElse(null),
        mark.map(ShardMark::flushes).orElse(0L),
        mark.flatMap(ShardMark::lastFlush).orElse(null));
  }

  private void examine(EvictRule rule) {
    if (seen.shards().stream()
        .anyMatch(shard -> shard.lagOf(rule.cache().fingerprint()).isEmpty())) {
      problem("no pipeline follows the rule that evicts " + rule.template().text(), CHECK);
    }
  }

  private CacheStatus cache(CacheSettings settings, Map<String, ModeOverride> overrides) {
    CacheStatus cache = CacheStatus.of(settings, seen, overrides, usage);
    String name = cache.name();
    Fingerprint fingerprint = settings.fingerprint();
    if (seen.shards().stream().anyMatch(shard -> shard.mark().listsOtherThan(fingerprint))) {
      problem("the pipeline defines " + name + " differently than this file does", "");
    } else if (seen.shards().stream().anyMatch(shard -> shard.mark().withholdsTime())) {
      problem(
          "no mark vouches for "
              + name
              + ", since the invalidator cannot prove that Redis is one node",
          CHECK);
    } else if (cache.lagMs() == null) {
      problem(
          "no pipeline is keeping " + name + " fresh on every shard, as this file defines it",
          CHECK);
    } else if (cache.lagMs() + settings.tuning().clockSkew().toMillis() > cache.maxStalenessMs()) {
      problem("the pipeline is further behind than the max-staleness of " + name + " allows", "");
    } else if (!cache.fresh()) {
      problem(
          "the cdc-consumer's clock is ahead of this one by more than the clock-skew of " + name,
          "");
    }
    if (cache.audit() != null && cache.audit().stuck() > 0) {
      problem("the last audit found stuck entries in " + name, "freshet verify --repair " + name);
    }
    if (!cache.mode().equals(CacheMode.ON.toString())) {
      findings.add(
          new DeploymentStatus.StatusFinding(
              false, name + " is in mode " + cache.mode(), "freshet mode " + name + " on"));
    }
    return cache;
  }

  private void problem(String text, String remedy) {
    findings.add(new DeploymentStatus.StatusFinding(true, text, remedy));
  }
}
