package dev.freshet.server;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import picocli.CommandLine.Option;

/** A command whose result can be printed for people or as JSON. */
abstract class ReportingCommand extends Subcommand {
  /** Keys are users' text, and a terminal obeys control characters beyond ASCII too. */
  private static final ObjectMapper JSON =
      JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  @Option(names = "--json", description = "Prints one JSON value.")
  boolean json;

  /** Prints the data if JSON was asked for, and otherwise the text. */
  final void report(Object data, String text) throws JsonProcessingException {
    out().println(json ? JSON.writeValueAsString(data) : text);
  }
}
