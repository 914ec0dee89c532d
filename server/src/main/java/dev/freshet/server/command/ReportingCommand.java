package dev.freshet.server.command;

import dev.freshet.server.text.JsonOutput;
import picocli.CommandLine.Option;

/** A command whose result can be printed for people or as JSON. */
abstract class ReportingCommand extends BaseCommand {
  @Option(names = "--json", description = "Prints one JSON value.")
  boolean json;

  /** Prints the data if JSON was asked for, and otherwise the text. */
  final void report(Object data, String text) {
    out().println(json ? JsonOutput.of(data) : text);
  }
}
