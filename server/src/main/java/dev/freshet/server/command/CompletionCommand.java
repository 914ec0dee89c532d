package dev.freshet.server.command;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = "Prints a script for bash or zsh: source <(freshet completion)")
final class CompletionCommand extends BaseCommand {
  @Override
  public Integer call() {
    out().println(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
    return EXIT_OK;
  }
}
