package dev.freshet.server.command;

import com.google.common.collect.ImmutableMap;
import dev.freshet.core.mark.MarkWriter;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "flush", description = "Invalidates a whole cache. It needs only Redis.")
final class FlushCommand extends ReportingCommand {
  @Parameters(paramLabel = "CACHE", description = "The cache's name.")
  String cache = "";

  @Override
  public Integer call() {
    DeploymentSettings deployment = settings().deployment();
    List<Fingerprint> only = List.of(deployment.cache(cache).fingerprint());
    try (ShardRouter shards = new ShardRouter(deployment)) {
      ShardUpdateResult flushed =
          ShardUpdateResult.of(
              shards,
              connection -> new MarkWriter(connection).flush(only, "an operator flushed " + cache));
      report(
          ImmutableMap.of(
              "cache", cache, "flushed_shards", flushed.done(), "failed_shards", flushed.failed()),
          flushed.text("Flushed " + cache, "Not flushed"));
      return flushed.failed().isEmpty() ? EXIT_OK : EXIT_PROBLEM;
    }
  }
}
