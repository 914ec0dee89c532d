package dev.freshet.demo;

import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The {@code freshet demo} command. It starts the servers and the pipeline, runs a {@link
 * DemoScript} on them, and then stays up so that the user can try commands.
 */
@Command(
    name = "freshet demo",
    description = "Starts real servers and the whole pipeline, and shows it at work.")
public final class Demo implements Callable<Integer> {
  @Option(names = "--exit", description = "Ends after the show instead of staying up.")
  boolean exit;

  @Option(
      names = "--database",
      paramLabel = "KIND",
      description = "postgresql (the default), mysql or mariadb.")
  DatabaseEngine engine = DatabaseEngine.POSTGRESQL;

  @Option(
      names = "--sql",
      paramLabel = "FILE",
      description = "Loads this plain-text dump instead of the shop, and caches its tables.")
  @Nullable Path dump;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  /** Runs the demo. The exit status is 1 if anything that the demo claims did not happen. */
  public static void main(String[] arguments) {
    // The pipeline's own log would interrupt the demo's output.
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.dev.freshet", "error");
    System.exit(
        new CommandLine(new Demo())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> {
                  command.getErr().println("freshet demo: " + failure.getMessage());
                  return 1;
                })
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (dump != null && !Files.isRegularFile(dump)) {
      System.err.println("freshet demo: " + dump + ": no such file");
      return 2;
    }
    System.out.println(
        "Starting " + engine.product() + ", Kafka and a Redis Cluster on loopback ...");
    try (Sandbox sandbox = new Sandbox();
        DemoEnvironment environment = new DemoEnvironment(sandbox, engine)) {
      DemoScript script =
          dump == null ? new ShopDemoScript(environment) : new UserDumpScript(environment, dump);
      List<String> suggestions = script.run();
      if (!exit) {
        stayUp(environment, script, suggestions);
      }
    }
    return 0;
  }

  private static void stayUp(
      DemoEnvironment environment, DemoScript script, List<String> suggestions) throws Exception {
    ChildProcess invalidator = environment.restartWithSeparateInvalidator();
    try (AutoCloseable backgroundTraffic = script.startBackgroundTraffic()) {
      System.out.println("\nEverything stays up until Ctrl-C.");
      System.out.println(
          environment
              .dashboard()
              .map(page -> "The dashboard is at " + page)
              .orElse("There is no dashboard, since its port is taken."));
      System.out.println("In another terminal, try:\n");
      suggestions.forEach(command -> System.out.println("  " + command));
      System.out.println("  kill " + invalidator.pid() + "  # stops the invalidator");
      System.out.println("  " + environment.freshetCommand("status"));
      System.out.println("  " + environment.freshetCommand("run invalidator"));
      System.out.println(
          "\nKafka is at "
              + environment.kafka().address()
              + ", and Redis at "
              + environment.redis().uri());
      System.out.println("From Java: Freshet.connect(Path.of(\"" + environment.settings() + "\"))");
      Thread.currentThread().join();
    }
  }
}
