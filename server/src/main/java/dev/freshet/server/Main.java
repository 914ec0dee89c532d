package dev.freshet.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.client.SettingsException;
import dev.freshet.core.settings.InvalidSettingsException;
import dev.freshet.server.command.BaseCommand;
import dev.freshet.server.command.FreshetCommand;
import dev.freshet.server.text.FailureMessages;
import java.io.PrintWriter;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** The entry point of the {@code freshet} command. It turns failures into exit statuses. */
public final class Main {
  private Main() {}

  /** Runs one command, and exits with its status. */
  public static void main(String[] arguments) {
    System.exit(
        execute(
            new PrintWriter(System.out, true, UTF_8),
            new PrintWriter(System.err, true, UTF_8),
            arguments));
  }

  /** Runs one command, and returns its exit status. */
  public static int execute(PrintWriter out, PrintWriter err, String... arguments) {
    return new CommandLine(new FreshetCommand())
        .setOut(out)
        .setErr(err)
        .setExpandAtFiles(false) // A key may begin with @.
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> report(failure, command.getErr()))
        .execute(arguments);
  }

  private static int report(Exception failure, PrintWriter err) {
    LoggerFactory.getLogger(Main.class).debug("The command failed", failure);
    if (failure instanceof InvalidSettingsException
        || failure instanceof SettingsException
        || failure instanceof IllegalArgumentException) {
      err.println("freshet: " + failure.getMessage());
      return BaseCommand.EXIT_BAD_USAGE;
    }
    err.println("freshet: " + FailureMessages.describe(failure));
    return BaseCommand.EXIT_PROBLEM;
  }
}
