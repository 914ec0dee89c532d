package dev.freshet.server;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/** What every command has: the settings file, two streams and an exit status. */
abstract class Subcommand implements Callable<Integer> {
  static final int FINE = 0;
  static final int PROBLEM = 1;
  static final int BAD_USAGE = 2;

  @CommandLine.Spec
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  CommandLine.Model.CommandSpec spec;

  final Path file() {
    return ((FreshetCommand) spec.root().userObject()).file;
  }

  final Setup setup() {
    return Setup.open(file());
  }

  final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  final PrintWriter err() {
    return spec.commandLine().getErr();
  }
}
