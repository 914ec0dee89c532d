package dev.freshet.server.command;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Preconditions;
import com.google.common.collect.ImmutableMap;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.invalidator.DeadLetterReplayer;
import dev.freshet.server.wiring.ServerSettings;
import dev.freshet.topics.DeadLetter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "dead-letters",
    description = "Shows or replays the invalidations that a shard failed to take.",
    subcommands = {DeadLettersCommand.ListLetters.class, DeadLettersCommand.ReplayLetters.class})
final class DeadLettersCommand {
  @Command(
      name = "list",
      description = "Lists the dead letters that have not been replayed, oldest first.")
  static final class ListLetters extends ReportingCommand {
    private static final int ENTRIES_SHOWN = 5;

    @Option(
        names = "--limit",
        paramLabel = "N",
        description = "The most letters to list (default: ${DEFAULT-VALUE}).")
    int limit = 100;

    @Override
    public Integer call() {
      Preconditions.checkArgument(limit >= 0, "--limit cannot be negative");
      ServerSettings settings = settings();
      try (DeadLetterReplayer deadLetters =
          new DeadLetterReplayer(settings.deployment(), settings.topics())) {
        long backlog = deadLetters.backlog();
        List<DeadLetter> letters = deadLetters.list(limit);
        report(
            ImmutableMap.of(
                "backlog", backlog, "letters", letters.stream().map(ListLetters::data).toList()),
            letters.stream().map(ListLetters::line).collect(joining())
                + backlog
                + " dead letter(s) wait");
        return EXIT_OK;
      }
    }

    private static Map<String, Object> data(DeadLetter letter) {
      return ImmutableMap.of(
          "time",
          letter.time().toString(),
          "shard",
          letter.shard(),
          "cause",
          letter.cause(),
          "entries",
          letter.entries().stream().map(EntryName::text).toList());
    }

    private static String line(DeadLetter letter) {
      int more = letter.entries().size() - ENTRIES_SHOWN;
      String entries =
          letter.entries().stream().limit(ENTRIES_SHOWN).map(EntryName::text).collect(joining(" "));
      return "%s %s (%s): %s%s%n"
          .formatted(
              letter.time(),
              letter.shard(),
              letter.cause(),
              entries,
              more > 0 ? " and " + more + " more" : "");
    }
  }

  @Command(
      name = "replay",
      description =
          "Deletes the entries that dead letters name, up to the first whose shard still fails.")
  static final class ReplayLetters extends ReportingCommand {
    @Override
    public Integer call() {
      ServerSettings settings = settings();
      try (ShardRouter shards = new ShardRouter(settings.deployment());
          DeadLetterReplayer deadLetters =
              new DeadLetterReplayer(settings.deployment(), settings.topics())) {
        DeadLetterReplayer.ReplayResult replay = deadLetters.replay(shards);
        long backlog = deadLetters.backlog();
        Map<String, Object> data =
            new LinkedHashMap<>(
                ImmutableMap.of(
                    "letters", replay.letters(), "entries", replay.entries(), "backlog", backlog));
        replay.failure().ifPresent(cause -> data.put("obstacle", cause));
        report(
            data,
            "Replayed %d dead letter(s) with %d entries; %d wait%s"
                .formatted(
                    replay.letters(),
                    replay.entries(),
                    backlog,
                    replay.failure().map(cause -> ". Redis: " + cause).orElse("")));
        return replay.failure().isEmpty() ? EXIT_OK : EXIT_PROBLEM;
      }
    }
  }
}
