package dev.freshet.server.wiring;

import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.database.CheckFinding;
import dev.freshet.core.Exceptions;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.KafkaSettings;
import io.lettuce.core.ScriptOutputType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.KafkaException;

/**
 * Checks the settings and the systems that the given roles use, for {@code freshet check} and
 * {@code freshet run}.
 */
public final class PreflightChecks {
  private static final String SCRIPT_PROBE = "#!lua flags=no-writes\nreturn 1";

  private PreflightChecks() {}

  public static List<CheckFinding> of(ServerSettings serverSettings, Set<RoleName> roles) {
    // Read these sections first, so that a mistake in the file is reported before waiting for any
    // server.
    serverSettings.admin();
    serverSettings.lagLimit();
    if (roles.contains(RoleName.WARMER)) {
      new TableAndQueryCacheWarmer(serverSettings).close();
    }
    serverSettings.kafka();
    List<CheckFinding> findings = new ArrayList<>();
    if (roles.contains(RoleName.CDC_CONSUMER)) {
      findings.addAll(serverSettings.database().check());
    }
    if (!roles.equals(Set.of(RoleName.WARMER))) {
      findings.add(kafka(serverSettings));
    }
    if (!roles.equals(Set.of(RoleName.CDC_CONSUMER))) {
      findings.addAll(redis(serverSettings.deployment()));
    }
    return findings;
  }

  public static boolean pass(List<CheckFinding> findings) {
    return findings.stream().noneMatch(CheckFinding::isProblem);
  }

  public static String text(List<CheckFinding> findings) {
    return findings.stream()
        .map(
            finding ->
                "%-8s %s: %s%s"
                    .formatted(
                        finding.level().name().toLowerCase(Locale.ROOT),
                        finding.subject(),
                        finding.text(),
                        finding.fix().isEmpty()
                            ? ""
                            : "\n         fix: " + finding.fix().replace("\n", "\n              ")))
        .collect(
            joining(
                "\n",
                "",
                "\nProblems: " + findings.stream().filter(CheckFinding::isProblem).count()));
  }

  private static CheckFinding kafka(ServerSettings serverSettings) {
    KafkaSettings settings = serverSettings.kafka();
    try {
      List<String> missing = serverSettings.topics().admin().missing();
      if (!missing.isEmpty() && !serverSettings.creates()) {
        return CheckFinding.problem(
            "kafka",
            "These topics are missing or hidden, and `create` is false: "
                + String.join(", ", missing)
                + ".",
            "Have Kafka's administrator run what `freshet plan kafka` prints.");
      }
      return CheckFinding.ok(
          "kafka",
          settings
              + " answers"
              + (missing.isEmpty()
                  ? "."
                  : "; `freshet run` creates " + String.join(", ", missing) + "."));
    } catch (KafkaException e) {
      return CheckFinding.problem(
          "kafka",
          "Cannot use " + settings + ": " + Exceptions.describe(e),
          "Check the `kafka` section, and that the broker is up.");
    }
  }

  private static List<CheckFinding> redis(DeploymentSettings deployment) {
    try (ShardRouter shards = new ShardRouter(deployment)) {
      Optional<String> unproved = shards.map().join().proxyWarning();
      if (unproved.isPresent()) {
        // This problem stops no cache: the pipeline still deletes, and readers keep their bound.
        return List.of(
            CheckFinding.problem("redis", unproved.get(), SlotMap.PROXY_ADVICE)
                .confineTo(Set.of()));
      }
      Map<Shard, CompletableFuture<Boolean>> replies =
          AllShardsQuery.ask(
              shards,
              connection ->
                  connection.call(redis -> redis.eval(SCRIPT_PROBE, ScriptOutputType.BOOLEAN)));
      return replies.entrySet().stream()
          .map(reply -> shard(reply.getKey(), reply.getValue()))
          .toList();
    } catch (CompletionException e) {
      return List.of(
          CheckFinding.problem(
              "redis",
              "Cannot use " + deployment.redis() + ": " + Exceptions.describe(e),
              "Check redis.uri, and that the server is up."));
    }
  }

  private static CheckFinding shard(Shard shard, CompletableFuture<Boolean> probe) {
    try {
      probe.join();
      return CheckFinding.ok(
          "redis", shard + " answers" + (shard.isClustered() ? ", as a shard of a cluster." : "."));
    } catch (CompletionException e) {
      String cause = Exceptions.describe(e);
      return cause.startsWith("ERR") || cause.startsWith("NOPERM")
          ? CheckFinding.problem(
              "redis",
              shard + " does not run Freshet's scripts: " + cause,
              "Use Redis 7.0 or later, with a user that may run EVAL and EVALSHA.")
          : CheckFinding.warning(
              "redis",
              "The shard " + shard + " fails, and will get dead letters: " + cause,
              "Start it, or fail it over.");
    }
  }
}
