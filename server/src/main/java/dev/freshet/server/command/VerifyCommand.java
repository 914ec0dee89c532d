package dev.freshet.server.command;

import com.google.common.base.Preconditions;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.freshet.auditor.EntryVerifier;
import dev.freshet.client.FreshCache;
import dev.freshet.client.FreshetException;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.server.status.CacheStatus;
import dev.freshet.server.status.ClientReports;
import dev.freshet.server.text.FailureMessages;
import dev.freshet.server.wiring.LoadableCaches;
import dev.freshet.server.wiring.ServerSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description =
        "Compares the entries of table and query caches with the database. Exits with 1 if one is"
            + " stuck, or cannot be judged.")
final class VerifyCommand extends ReportingCommand {
  private static final Duration PASS_PAUSE = Duration.ofSeconds(5);

  @Parameters(paramLabel = "CACHE", description = "The caches to compare (default: all).")
  List<String> names = new ArrayList<>();

  @Option(
      names = "--sample",
      paramLabel = "N",
      description = "Compares about so many entries, at random, instead of all.")
  @Nullable Integer sample;

  @Option(
      names = "--rate",
      paramLabel = "N",
      description = "The most entries to compare in a second (default: ${DEFAULT-VALUE}).")
  int rate = 1_000;

  @Option(names = "--repair", description = "Deletes the entries that are stuck.")
  boolean repair;

  @Option(
      names = "--continuous",
      description = "Makes one pass after another, until one leaves an entry stuck.")
  boolean continuous;

  private record VerifyResult(
      boolean ok,
      Map<String, CacheStatus.AuditCounts> caches,
      List<StuckEntry> stuck,
      List<String> problems,
      List<String> skipped) {}

  private record StuckEntry(String cache, List<String> key) {}

  @Override
  public Integer call() throws InterruptedException {
    Preconditions.checkArgument(rate > 0, "--rate must be at least 1");
    Preconditions.checkArgument(sample == null || sample > 0, "--sample must be at least 1");
    ServerSettings settings = settings();
    EntryVerifier.VerifyOptions options =
        new EntryVerifier.VerifyOptions(
            sample == null ? OptionalInt.empty() : OptionalInt.of(sample), rate, repair);
    try (LoadableCaches loadable = new LoadableCaches(settings);
        ShardRouter shards = new ShardRouter(settings.deployment())) {
      Map<String, FreshCache<List<String>, String>> chosen =
          names.isEmpty()
              ? loadable.all()
              : Maps.toMap(
                  names, name -> loadable.get(name, "Try `freshet mode " + name + " shadow`."));
      Preconditions.checkArgument(
          !chosen.isEmpty(), "No cache has a table or a query. Try `freshet mode CACHE shadow`.");
      List<String> skipped =
          names.isEmpty()
              ? List.copyOf(
                  Sets.difference(allCaches(settings.deployment(), shards), chosen.keySet()))
              : List.of();
      EntryVerifier verifier = new EntryVerifier(settings.deployment(), shards, chosen, options);
      return continuous
          ? keepVerifying(verifier, skipped)
          : print(verifier.runPass(), skipped).ok() ? EXIT_OK : EXIT_PROBLEM;
    }
  }

  private static Set<String> allCaches(DeploymentSettings deployment, ShardRouter shards) {
    Set<String> all = new LinkedHashSet<>(deployment.caches().keySet());
    if (deployment.watch().isSet()) {
      all.addAll(ClientReports.read(shards).observedCaches());
    }
    return all;
  }

  private int keepVerifying(EntryVerifier verifier, List<String> skipped)
      throws InterruptedException {
    while (true) {
      try {
        if (!print(verifier.runPass(), skipped).stuck().isEmpty() && !repair) {
          return EXIT_PROBLEM;
        }
      } catch (CompletionException | FreshetException e) {
        err()
            .println(
                "freshet: the pass failed, and will be retried: " + FailureMessages.describe(e));
      }
      Thread.sleep(PASS_PAUSE.toMillis());
    }
  }

  private VerifyResult print(EntryVerifier.VerifyReport report, List<String> skipped) {
    List<EntryName> stuck =
        report.caches().values().stream().flatMap(audit -> audit.examples().stream()).toList();
    List<String> problems =
        report.failures().entrySet().stream()
            .map(each -> each.getKey() + ": " + FailureMessages.describe(each.getValue()))
            .toList();
    VerifyResult outcome =
        new VerifyResult(
            stuck.isEmpty() && problems.isEmpty(),
            Maps.transformValues(report.caches(), CacheStatus.AuditCounts::of),
            Lists.transform(
                stuck, name -> new StuckEntry(name.fingerprint().cache(), name.parts())),
            problems,
            skipped);
    List<String> lines = new ArrayList<>();
    outcome
        .caches()
        .forEach(
            (cache, audit) ->
                lines.add(
                    "cache %s: %d equal, %d changing, %d stuck, %d repaired, %d undecided"
                        .formatted(
                            cache,
                            audit.equal(),
                            audit.inFlight(),
                            audit.stuck(),
                            audit.repaired(),
                            audit.undecided())));
    skipped.forEach(
        cache -> lines.add("cache " + cache + ": skipped, since only the application can load it"));
    stuck.forEach(name -> lines.add((repair ? "repaired: " : "stuck: ") + name.label()));
    problems.forEach(problem -> lines.add("problem: " + problem));
    lines.add(
        !stuck.isEmpty()
            ? (repair ? "Stuck entries were deleted." : "Entries are stuck; --repair deletes them.")
                + " Find the cause: the runbook lists the usual ones."
            : outcome.ok() ? "No entry is stuck." : "Not every entry could be judged.");
    report(outcome, String.join("\n", lines));
    return outcome;
  }
}
