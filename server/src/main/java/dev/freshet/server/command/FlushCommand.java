package dev.freshet.server.command;

import com.google.common.base.Preconditions;
import dev.freshet.core.mark.MarkWriter;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.watch.Tag;
import dev.freshet.server.wiring.TypedCacheName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "flush", description = "Invalidates a whole cache. It needs only Redis.")
final class FlushCommand extends ReportingCommand {
  @Parameters(arity = "0..1", paramLabel = "CACHE", description = "The cache's name.")
  @Nullable String cache;

  @Option(names = "--all", description = "Flushes every cache, declared or observed.")
  boolean all;

  private record FlushResult(
      @Nullable String cache, int flushedShards, Map<String, String> failedShards) {}

  @Override
  public Integer call() {
    Preconditions.checkArgument(all == (cache == null), "Give either a cache's name or --all");
    DeploymentSettings deployment = settings().deployment();
    try (ShardRouter shards = new ShardRouter(deployment)) {
      if (cache == null) {
        // Without a list, the script flushes all that has a generation, which includes the stamps.
        return flushShards(shards, List.of(), "every cache") ? EXIT_OK : EXIT_PROBLEM;
      }
      TypedCacheName typed = TypedCacheName.of(deployment, cache);
      if (!typed.settings().isObserved()) {
        return exitStatus(
            typed, flushShards(shards, List.of(typed.settings().fingerprint()), cache));
      }
      // Every entry of an observed cache lists this one stamp, whichever shard the entry is on.
      byte[] stamp = Tag.ofCache(cache).stampName().redisKey(deployment.name());
      shards.ask(stamp, connection -> connection.unlink(List.of(stamp))).join();
      report(new FlushResult(cache, 1, Map.of()), "Flushed " + cache);
      return exitStatus(typed, true);
    }
  }

  private boolean flushShards(ShardRouter shards, List<Fingerprint> only, String what) {
    ShardUpdateResult flushed =
        ShardUpdateResult.of(
            shards,
            connection -> new MarkWriter(connection).flush(only, "an operator flushed " + what));
    report(
        new FlushResult(cache, flushed.done(), flushed.failed()),
        flushed.text("Flushed " + what, "Not flushed"));
    return flushed.failed().isEmpty();
  }
}
