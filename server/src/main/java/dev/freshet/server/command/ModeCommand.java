package dev.freshet.server.command;

import com.google.common.base.Preconditions;
import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.ModeOverride;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.ScalarParsers;
import dev.freshet.core.settings.SpellingSuggester;
import dev.freshet.server.wiring.AllShardsQuery;
import dev.freshet.server.wiring.TypedCacheName;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "mode",
    description = "Switches a cache for all its readers, within a second. It needs only Redis.")
final class ModeCommand extends ReportingCommand {
  @Parameters(index = "0", paramLabel = "CACHE", description = "The cache's name.")
  String cache = "";

  @Parameters(
      index = "1",
      paramLabel = "MODE",
      description =
          "on; off, to load for every read; shadow, to do so and count where the cache differs; or"
              + " serve-stale, to give up the bound while the pipeline is behind.")
  String word = "";

  @Option(
      names = "--for",
      paramLabel = "DURATION",
      description = "Switches it on again after this time, such as 1h.")
  @Nullable String duration;

  @Override
  public Integer call() {
    List<String> words = Stream.of(CacheMode.values()).map(CacheMode::toString).toList();
    CacheMode mode =
        CacheMode.parse(word)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "No mode is named '"
                            + word
                            + "'. "
                            + SpellingSuggester.suggest(word, words)));
    Preconditions.checkArgument(
        duration == null || mode != CacheMode.ON,
        "--for says when a cache is on again, so it does not go with `on`");
    long now = System.currentTimeMillis();
    long until =
        duration == null
            ? ModeOverride.NO_EXPIRY
            : now + ScalarParsers.parseDuration(duration).toMillis();
    DeploymentSettings deployment = settings().deployment();
    String name = deployment.cache(cache).name();
    try (ShardRouter shards = new ShardRouter(deployment)) {
      ModeOverride override =
          new ModeOverride(mode, Math.max(now, latestOverrideTime(shards, name) + 1), until);
      ShardUpdateResult written = ShardUpdateResult.of(shards, link -> override.write(link, name));
      Optional<String> end =
          Optional.ofNullable(duration)
              .map(text -> Instant.ofEpochMilli(until).truncatedTo(ChronoUnit.SECONDS).toString());
      report(
          new ModeResult(name, word, end.orElse(null), written.done(), written.failed()),
          written.text(
              "Set " + name + " to " + mode + end.map(" until "::concat).orElse(""), "Not set"));
      return exitStatus(TypedCacheName.of(deployment, name), written.failed().isEmpty());
    }
  }

  private record ModeResult(
      String cache,
      String mode,
      @Nullable String until,
      int setShards,
      Map<String, String> failedShards) {}

  /**
   * Returns the time of the cache's latest mode override, or 0. A new override must be later, even
   * if the latest came from a machine whose clock is ahead.
   */
  private static long latestOverrideTime(ShardRouter shards, String cache) {
    return AllShardsQuery.ask(shards, ModeOverride::read).values().stream()
        .map(reply -> reply.exceptionally(failure -> Map.of()).join().get(cache))
        .filter(Objects::nonNull)
        .mapToLong(ModeOverride::givenAt)
        .max()
        .orElse(0);
  }
}
