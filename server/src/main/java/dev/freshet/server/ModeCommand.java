package dev.freshet.server;

import com.google.common.base.Preconditions;
import dev.freshet.core.ops.Mode;
import dev.freshet.core.ops.Order;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Scalars;
import dev.freshet.core.settings.Spelling;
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
    List<String> words = Stream.of(Mode.values()).map(Mode::toString).toList();
    Mode mode =
        Mode.parse(word)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "No mode is named '" + word + "'. " + Spelling.suggest(word, words)));
    Preconditions.checkArgument(
        duration == null || mode != Mode.ON,
        "--for says when a cache is on again, so it does not go with `on`");
    long now = System.currentTimeMillis();
    long until =
        duration == null ? Order.FOR_GOOD : now + Scalars.parseDuration(duration).toMillis();
    Deployment deployment = setup().deployment();
    String name = deployment.cache(cache).name();
    try (Shards shards = new Shards(deployment)) {
      Order order = new Order(mode, Math.max(now, lastGiven(shards, name) + 1), until);
      Broadcast given = Broadcast.of(shards, link -> order.write(link, name));
      Optional<String> end =
          Optional.ofNullable(duration)
              .map(text -> Instant.ofEpochMilli(until).truncatedTo(ChronoUnit.SECONDS).toString());
      report(
          new Outcome(name, word, end.orElse(null), given.done(), given.failed()),
          given.text(
              "Set " + name + " to " + mode + end.map(" until "::concat).orElse(""), "Not set"));
      return given.failed().isEmpty() ? FINE : PROBLEM;
    }
  }

  private record Outcome(
      String cache,
      String mode,
      @Nullable String until,
      int setShards,
      Map<String, String> failedShards) {}

  /** The last order may have come from a machine whose clock is ahead. */
  private static long lastGiven(Shards shards, String cache) {
    return EveryShard.ask(shards, Order::read).values().stream()
        .map(reply -> reply.exceptionally(failure -> Map.of()).join().get(cache))
        .filter(Objects::nonNull)
        .mapToLong(Order::givenAt)
        .max()
        .orElse(0);
  }
}
