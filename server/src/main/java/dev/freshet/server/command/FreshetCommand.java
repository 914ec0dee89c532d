package dev.freshet.server.command;

import java.nio.file.Path;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The top-level {@code freshet} command: its shared options and its list of subcommands. */
@Command(
    name = "freshet",
    versionProvider = BuildVersion.class,
    description = "Keeps a Redis cache true to a relational database.",
    footer = {
      "",
      "In a checkout, `./freshet demo` starts real servers and shows the pipeline at work.",
      "Exit status: 0 fine, 1 a problem found or met, 2 bad usage or settings."
    },
    subcommands = {
      InitCommand.class,
      CheckCommand.class,
      PlanCommand.class,
      RunCommand.class,
      StatusCommand.class,
      ExplainCommand.class,
      VerifyCommand.class,
      InspectCommand.class,
      GetCommand.class,
      InvalidateCommand.class,
      FlushCommand.class,
      ModeCommand.class,
      WarmCommand.class,
      HotKeysCommand.class,
      DeadLettersCommand.class,
      UninstallCommand.class,
      CompletionCommand.class
    })
public final class FreshetCommand {
  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      scope = CommandLine.ScopeType.INHERIT,
      description = "The settings file (default: freshet.yaml).")
  Path file = Path.of("freshet.yaml");

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Shows the version.")
  boolean version;
}
