package dev.freshet.server.command;

import dev.freshet.server.wiring.ServerSettings;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/**
 * The base of the subcommands: gives them the settings file, stdout, stderr and the exit statuses.
 */
public abstract class BaseCommand implements Callable<Integer> {
  static final int EXIT_OK = 0;
  public static final int EXIT_PROBLEM = 1;
  public static final int EXIT_BAD_USAGE = 2;

  @CommandLine.Spec
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  CommandLine.Model.CommandSpec spec;

  final Path file() {
    return ((FreshetCommand) spec.root().userObject()).file;
  }

  final ServerSettings settings() {
    return ServerSettings.open(file());
  }

  final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  final PrintWriter err() {
    return spec.commandLine().getErr();
  }
}
