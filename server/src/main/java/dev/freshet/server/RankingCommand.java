package dev.freshet.server;

import com.google.common.base.Preconditions;
import com.google.common.collect.ImmutableMap;
import dev.freshet.core.hot.Ranking;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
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

  private record Line(List<String> key, long reads) {}

  @Override
  public Integer call() {
    Preconditions.checkArgument(limit >= 0, "--limit cannot be negative");
    Deployment deployment = setup().deployment();
    Fingerprint fingerprint = deployment.cache(cache).fingerprint();
    List<Line> lines = new ArrayList<>();
    StringBuilder text = new StringBuilder();
    try (Shards shards = new Shards(deployment)) {
      Ranking.read(shards, fingerprint, limit)
          .join()
          .forEach(
              (name, reads) -> {
                lines.add(new Line(name.parts(), reads));
                text.append("%s: %d reads%n".formatted(name.label(), reads));
              });
    }
    report(ImmutableMap.of("cache", cache, "keys", lines), text + "" + lines.size() + " key(s)");
    return FINE;
  }
}
