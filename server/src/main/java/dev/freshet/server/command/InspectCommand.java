package dev.freshet.server.command;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Joiner;
import com.google.common.base.Preconditions;
import dev.freshet.auditor.InspectionReport;
import dev.freshet.auditor.RedisInspector;
import dev.freshet.auditor.TerminalText;
import dev.freshet.core.redis.ShardRouter;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "inspect",
    description =
        "Scans all of Redis for big keys and skew, shows its slow commands and memory settings, and"
            + " gives advice. It needs only Redis.")
final class InspectCommand extends ReportingCommand {
  @Option(
      names = "--rate",
      paramLabel = "N",
      description = "The most keys to look at in a second (default: ${DEFAULT-VALUE}).")
  int rate = 10_000;

  @Override
  public Integer call() {
    Preconditions.checkArgument(rate > 0, "--rate must be at least 1");
    try (ShardRouter shards = new ShardRouter(settings().deployment())) {
      InspectionReport found = RedisInspector.inspect(shards, rate);
      report(found, text(found));
      return found.problems().isEmpty() ? EXIT_OK : EXIT_PROBLEM;
    }
  }

  private static String text(InspectionReport found) {
    return Stream.of(
            section(
                "Shards",
                found.shards(),
                shard ->
                    "%s: %d keys%s\n    %s"
                        .formatted(
                            shard.address(),
                            shard.keys(),
                            shard.bytes() == null ? "" : " of " + TerminalText.size(shard.bytes()),
                            shard.settings().isEmpty()
                                ? "It does not tell its settings."
                                : Joiner.on(", ")
                                    .withKeyValueSeparator(' ')
                                    .join(shard.settings()))),
            section(
                "Largest keys",
                found.bigKeys(),
                key ->
                    "%10s  %-6s  %s  on %s"
                        .formatted(
                            TerminalText.size(key.bytes()), key.type(), key.key(), key.shard())),
            section(
                "Fullest slots",
                found.slots(),
                slot ->
                    "%10s  slot %d on %s, %d key(s)%s"
                        .formatted(
                            TerminalText.size(slot.bytes()),
                            slot.slot(),
                            slot.shard(),
                            slot.keys(),
                            slot.tag() == null ? "" : ", most under {" + slot.tag() + "}")),
            section(
                "Slow commands",
                found.slowCommands(),
                slow ->
                    "%s on %s: %d, the longest %d ms"
                        .formatted(
                            slow.command(),
                            slow.shard(),
                            slow.count(),
                            slow.longestMicros() / 1_000)),
            section("Advice", found.advice(), advice -> advice),
            section("Problems", found.problems(), problem -> problem))
        .filter(section -> !section.isEmpty())
        .collect(joining("\n\n", "", found.problems().isEmpty() ? "\n\nNo problems." : ""));
  }

  private static <T> String section(String title, List<T> items, Function<T, String> line) {
    return items.isEmpty()
        ? ""
        : items.stream().map(line).collect(joining("\n  ", title + "\n  ", ""));
  }
}
