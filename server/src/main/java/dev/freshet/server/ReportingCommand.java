package dev.freshet.server;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import picocli.CommandLine.Option;

/** A command whose result can be printed for people or as JSON. */
abstract class ReportingCommand extends Subcommand {
  private static final ObjectMapper JSON = new ObjectMapper();

  @Option(names = "--json", description = "Prints one JSON value.")
  boolean json;

  /** Prints the data if JSON was asked for, and otherwise the text. */
  final void report(Object data, String text) throws JsonProcessingException {
    out().println(json ? JSON.writeValueAsString(data) : text);
  }
}
