package dev.freshet.server;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = "Prints a script for bash or zsh: source <(freshet completion)")
final class CompletionCommand extends Subcommand {
  @Override
  public Integer call() {
    out().println(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
    return FINE;
  }
}
