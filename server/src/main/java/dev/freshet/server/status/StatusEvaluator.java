package dev.freshet.server.status;

import com.google.common.collect.Lists;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.ModeOverride;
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
import java.util.stream.Stream;

/**
 * Turns one {@link DeploymentState} into a {@link DeploymentStatus}, with its findings and verdict.
 */
final class StatusEvaluator {
  private static final String CHECK = "freshet check";

  /** The limit on the warnings about one cache's declaration. {@code explain} lists them all. */
  private static final int MAX_MISTAKES = 3;

  private final DeploymentSettings deployment;
  private final DeploymentState state;
  private final FleetCounts fleet;
  private final List<DeploymentStatus.StatusFinding> findings = new ArrayList<>();

  StatusEvaluator(DeploymentSettings deployment, DeploymentState state, FleetCounts fleet) {
    this.deployment = deployment;
    this.state = state;
    this.fleet = fleet;
  }

  /** Call this only once per instance, because the findings accumulate. */
  DeploymentStatus status() {
    Map<String, Boolean> reachable = new LinkedHashMap<>();
    Optional.ofNullable(state.database())
        .ifPresent(database -> reachable.put("database", checkReachable(database)));
    reachable.put("kafka", checkReachable(state.kafka()));
    reachable.put("redis", checkReachable(state.redis()) && !state.answeringShards().isEmpty());
    DeploymentStatus.LogRetentionStatus slot =
        state.databaseState().flatMap(this::slot).orElse(null);
    Long deadLetters = state.kafka().value().map(KafkaState::deadLetters).orElse(null);
    if (deadLetters != null && deadLetters > 0) {
      addProblem(
          "dead letters wait; see `freshet dead-letters list`", "freshet dead-letters replay");
    }
    List<DeploymentStatus.ShardLag> shards =
        state.allShards().entrySet().stream()
            .map(each -> shard(each.getKey(), each.getValue()))
            .toList();
    Map<String, ModeOverride> overrides =
        ModeOverride.latest(
            Lists.transform(state.answeringShards(), RedisState.ShardState::modeOverrides));
    List<CacheSettings> inUse = cachesInUse();
    boolean watchIsFollowed = checkWatch();
    List<CacheStatus> caches = inUse.stream().map(cache -> cache(cache, overrides)).toList();
    deployment.rules().forEach(this::checkRule);
    StageLagAnalyzer stages = new StageLagAnalyzer(inUse, state);
    Optional<DeploymentStatus.Stall> stall = stages.stall();
    DeploymentStatus.Verdict verdict =
        !watchIsFollowed || !caches.stream().allMatch(CacheStatus::fresh)
            ? DeploymentStatus.Verdict.BEHIND
            : stall.isPresent() || !findings.isEmpty()
                ? DeploymentStatus.Verdict.AT_RISK
                : DeploymentStatus.Verdict.FRESH;
    return new DeploymentStatus(
        findings.stream().noneMatch(DeploymentStatus.StatusFinding::problem),
        deployment.name(),
        state.time(),
        verdict,
        stall.orElse(null),
        stages.lags(),
        List.copyOf(findings),
        reachable,
        caches,
        shards,
        slot,
        deadLetters,
        state.redis().value().map(redis -> redis.hotKeys().size()).orElse(0),
        HotAndFailedKeysStatus.of(state));
  }

  /** Returns the caches that the settings name, and then the observed ones that clients report. */
  private List<CacheSettings> cachesInUse() {
    return Stream.concat(
            deployment.caches().keySet().stream(),
            deployment.watch().isSet() ? fleet.observedCaches().stream() : Stream.empty())
        .distinct()
        .map(deployment::cache)
        .toList();
  }

  /**
   * False if {@code watch} is set and some mark omits the stamps, even if no cache needs them yet.
   */
  private boolean checkWatch() {
    boolean followed =
        !deployment.watch().isSet()
            || (!state.answeringShards().isEmpty()
                && state.answeringShards().stream()
                    .allMatch(shard -> shard.lagOf(Fingerprint.STAMPS).isPresent()));
    if (!followed) {
      addProblem("no pipeline is following the tables of `watch` on every shard", CHECK);
    }
    return followed;
  }

  private boolean checkReachable(ProbeResult<?> system) {
    Optional.ofNullable(system.failure()).ifPresent(failure -> addProblem(failure, CHECK));
    return system.failure() == null;
  }

  private Optional<DeploymentStatus.LogRetentionStatus> slot(
      DeploymentState.DatabaseState database) {
    CapturedDatabase.DatabaseTerms terms = database.terms();
    Optional<CapturedDatabase.LogRetention> retention = database.retention();
    if (retention.isEmpty()) {
      addProblem("there is no " + terms.savedPosition(), "freshet run");
    } else if (retention.get().lost()) {
      addProblem(
          "the %s has lost %s; its replacement flushes every cache"
              .formatted(terms.savedPosition(), terms.log()),
          "freshet run");
    } else if (!retention.get().reading()) {
      addProblem(
          "no cdc-consumer is reading the "
              + (terms.keepsLog()
                  ? terms.savedPosition() + ", which keeps " + terms.log()
                  : terms.log()),
          "freshet run cdc-consumer");
    }
    return retention.map(
        slot -> new DeploymentStatus.LogRetentionStatus(slot.reading(), slot.bytes(), terms));
  }

  private DeploymentStatus.ShardLag shard(Shard shard, ProbeResult<RedisState.ShardState> result) {
    Optional.ofNullable(result.failure())
        .ifPresent(cause -> addProblem("the shard " + shard + " fails: " + cause, CHECK));
    Optional<ShardMark> mark = result.value().map(RedisState.ShardState::mark);
    return new DeploymentStatus.ShardLag(
        shard.toString(),
        mark.isPresent(),
        result.value().flatMap(RedisState.ShardState::lag).orElse(null),
        mark.map(ShardMark::flushes).orElse(0L),
        mark.flatMap(ShardMark::lastFlush).orElse(null));
  }

  private void checkRule(EvictRule rule) {
    if (state.answeringShards().stream()
        .anyMatch(shard -> shard.lagOf(rule.cache().fingerprint()).isEmpty())) {
      addProblem("no pipeline follows the rule that evicts " + rule.template().text(), CHECK);
    }
  }

  private CacheStatus cache(CacheSettings settings, Map<String, ModeOverride> overrides) {
    CacheStatus cache = CacheStatus.of(settings, state, overrides, fleet);
    String name = cache.name();
    Fingerprint fingerprint = settings.fingerprint();
    if (state.answeringShards().stream()
        .anyMatch(shard -> shard.mark().listsOtherDefinitionOf(fingerprint))) {
      addProblem("the pipeline defines " + name + " differently than this file does", "");
    } else if (state.answeringShards().stream().anyMatch(shard -> shard.mark().withholdsTime())) {
      addProblem(
          "no mark vouches for "
              + name
              + ", since the invalidator cannot prove that Redis is one node",
          CHECK);
    } else if (cache.lagMs() == null) {
      addProblem(
          "no pipeline is keeping " + name + " fresh on every shard, as this file defines it",
          CHECK);
    } else if (cache.lagMs() + settings.tuning().clockSkew().toMillis() > cache.maxStalenessMs()) {
      addProblem(
          "the pipeline is further behind than the max-staleness of " + name + " allows", "");
    } else if (!cache.fresh()) {
      addProblem(
          "the cdc-consumer's clock is ahead of this one by more than the clock-skew of " + name,
          "");
    }
    if (cache.audit() != null && cache.audit().stuck() > 0) {
      addProblem(
          "the last audit found stuck entries in " + name, "freshet verify --repair " + name);
    }
    if (!cache.mode().equals(CacheMode.ON.toString())) {
      addWarning(name + " is in mode " + cache.mode(), "freshet mode " + name + " on");
    }
    Optional.ofNullable(cache.recentLoads()).ifPresent(loads -> checkLoads(cache, loads));
    return cache;
  }

  /** These are warnings, because they cost loads and break no promise. */
  private void checkLoads(CacheStatus cache, RecentLoads loads) {
    String explain = "freshet explain " + cache.name();
    loads.misdeclared().stream()
        .limit(MAX_MISTAKES)
        .forEach(
            mistake -> addWarning(cache.name() + " is misdeclared" + withFix(mistake), explain));
    if (cache.mostlyUnvouched()) {
      addWarning(
          "%d of the latest %d load(s) of %s are unvouched%s"
              .formatted(
                  loads.unvouchedLoads(),
                  loads.loads(),
                  cache.name(),
                  loads.mainObstacle().map(StatusEvaluator::withFix).orElse("")),
          explain);
    }
  }

  /** The text of a status finding has no full stop at its end. */
  private static String withFix(RecentLoads.CountedFinding finding) {
    return ": " + finding.text() + ". " + finding.fix().replaceFirst("\\.$", "");
  }

  private void addWarning(String text, String remedy) {
    findings.add(new DeploymentStatus.StatusFinding(false, text, remedy));
  }

  private void addProblem(String text, String remedy) {
    findings.add(new DeploymentStatus.StatusFinding(true, text, remedy));
  }
}
