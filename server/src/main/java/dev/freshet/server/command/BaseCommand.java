package dev.freshet.server.command;

import dev.freshet.server.wiring.ServerSettings;
import dev.freshet.server.wiring.TypedCacheName;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Optional;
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

  /**
   * Ends a command that has done its work on a cache. The work is done even if the name may be
   * misspelt, since clients may have failed to report the cache, or may be about to start.
   */
  final int exitStatus(TypedCacheName cache, boolean succeeded) {
    Optional<String> doubt = cache.doubt();
    doubt.ifPresent(text -> err().println("freshet: " + text));
    return succeeded && doubt.isEmpty() ? EXIT_OK : EXIT_PROBLEM;
  }

  final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  final PrintWriter err() {
    return spec.commandLine().getErr();
  }
}
