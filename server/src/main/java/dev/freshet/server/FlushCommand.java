package dev.freshet.server;

import com.google.common.collect.ImmutableMap;
import dev.freshet.core.mark.MarkWriter;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "flush", description = "Invalidates a whole cache. It needs only Redis.")
final class FlushCommand extends ReportingCommand {
  @Parameters(paramLabel = "CACHE", description = "The cache's name.")
  String cache = "";

  @Override
  public Integer call() throws IOException {
    Deployment deployment = setup().deployment();
    List<Fingerprint> only = List.of(deployment.cache(cache).fingerprint());
    try (Shards shards = new Shards(deployment)) {
      Map<Shard, CompletableFuture<Boolean>> replies =
          EveryShard.ask(
              shards, link -> new MarkWriter(link).flush(only, "an operator flushed " + cache));
      Map<String, String> failed = new LinkedHashMap<>();
      replies.forEach(
          (shard, reply) ->
              EveryShard.failure(reply).ifPresent(cause -> failed.put(shard.toString(), cause)));
      int flushed = replies.size() - failed.size();
      StringBuilder text =
          new StringBuilder(
              "Flushed " + cache + " on " + flushed + " of " + replies.size() + " shard(s)");
      failed.forEach(
          (shard, cause) ->
              text.append("\nNot flushed on ").append(shard).append(": ").append(cause));
      report(
          ImmutableMap.of("cache", cache, "flushed_shards", flushed, "failed_shards", failed),
          text.toString());
      return failed.isEmpty() ? FINE : PROBLEM;
    }
  }
}
