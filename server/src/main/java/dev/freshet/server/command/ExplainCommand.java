package dev.freshet.server.command;

import dev.freshet.auditor.EntryExplainer;
import dev.freshet.auditor.EntryExplanation;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.server.status.ClientReports;
import dev.freshet.server.status.ExplanationFormatter;
import dev.freshet.server.status.RecentLoads;
import dev.freshet.server.wiring.TypedCacheName;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(
    name = "explain",
    description =
        "Shows what a cache's loads were seen to read, and what invalidates its entries. With a"
            + " key, shows whether that entry is a hit, and why not. It needs only Redis.")
final class ExplainCommand extends KeyCommand {
  private record CacheExplanation(
      boolean ok, String cache, boolean observed, @Nullable RecentLoads recentLoads) {}

  private record KeyExplanation(
      String cache,
      List<String> key,
      int variants,
      boolean loading,
      List<EntryExplanation> entries) {}

  @Override
  public Integer call() {
    TypedCacheName typed = TypedCacheName.of(settings().deployment(), cache);
    try (ShardRouter shards = new ShardRouter(typed.deployment())) {
      return key.isEmpty() ? explainCache(typed, shards) : explainKey(typed, shards);
    }
  }

  private int explainCache(TypedCacheName typed, ShardRouter shards) {
    typed.requireKnown();
    CacheSettings settings = typed.settings();
    ClientReports reports = ClientReports.read(shards);
    Optional<RecentLoads> recent = reports.recentLoads(cache);
    long now = System.currentTimeMillis();
    boolean ok =
        reports.isComplete()
            && recent
                .filter(loads -> loads.misdeclared().isEmpty())
                .filter(loads -> !loads.areMostlyUnvouched(now, settings.tuning().maxStaleness()))
                .isPresent();
    report(
        new CacheExplanation(ok, cache, settings.isObserved(), recent.orElse(null)),
        ExplanationFormatter.ofCache(settings, recent, now));
    if (!reports.isComplete()) {
      err().println("freshet: a shard does not answer, so some clients' loads may be missing");
    }
    return ok ? EXIT_OK : EXIT_PROBLEM;
  }

  private int explainKey(TypedCacheName typed, ShardRouter shards) {
    EntryExplanation.ExplainedKey found =
        new EntryExplainer(typed.deployment().name(), shards, typed.settings())
            .explain(typed.encode(shards, key));
    // An entry proves the name, even before its client's first report.
    if (found.entries().isEmpty() && !found.loading()) {
      typed.requireKnown();
    }
    report(
        new KeyExplanation(cache, key, found.variants(), found.loading(), found.entries()),
        ExplanationFormatter.ofKey(found, System.currentTimeMillis()));
    return EXIT_OK;
  }
}
