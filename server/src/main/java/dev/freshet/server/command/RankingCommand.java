package dev.freshet.server.command;

import com.google.common.base.Preconditions;
import com.google.common.collect.ImmutableMap;
import dev.freshet.core.hot.TopKeyRanking;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.server.wiring.TypedCacheName;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "ranking",
    description = "Lists a cache's most-read keys. A read counts half after every six hours.")
final class RankingCommand extends ReportingCommand {
  @Parameters(paramLabel = "CACHE", description = "The cache's name.")
  String cache = "";

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "The most keys to list (default: ${DEFAULT-VALUE}).")
  int limit = 20;

  private record RankingLine(List<String> key, long reads) {}

  @Override
  public Integer call() {
    Preconditions.checkArgument(limit >= 0, "--limit cannot be negative");
    DeploymentSettings deployment = settings().deployment();
    Fingerprint fingerprint = deployment.cache(cache).fingerprint();
    List<RankingLine> lines = new ArrayList<>();
    StringBuilder text = new StringBuilder();
    try (ShardRouter shards = new ShardRouter(deployment)) {
      TopKeyRanking.read(shards, fingerprint, limit)
          .join()
          .forEach(
              (name, reads) -> {
                lines.add(new RankingLine(name.parts(), reads));
                text.append("%s: %d reads%n".formatted(name.label(), reads));
              });
    }
    report(ImmutableMap.of("cache", cache, "keys", lines), text + "" + lines.size() + " key(s)");
    return lines.isEmpty() ? exitStatus(TypedCacheName.of(deployment, cache), true) : EXIT_OK;
  }
}
