package dev.freshet.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.DatabaseServer;
import dev.freshet.sandbox.KafkaBroker;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.server.Main;
import dev.freshet.server.wiring.RoleName;
import dev.freshet.server.wiring.RunningPipeline;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The demo's servers, its settings file, and a pipeline that can be stopped and started. */
final class DemoEnvironment implements AutoCloseable {
  private final Sandbox sandbox;
  private final DatabaseServer server;
  private final List<RedisServer> shards;
  private final KafkaBroker kafka;
  private final Path settings;
  private @Nullable RunningPipeline pipeline;
  private Optional<URI> dashboard = Optional.empty();

  DemoEnvironment(Sandbox sandbox, DatabaseEngine engine) {
    this.sandbox = sandbox;
    this.server = sandbox.database(engine);
    this.shards = sandbox.redisCluster(3);
    this.kafka = sandbox.kafka();
    this.settings = sandbox.newFolder("demo").resolve("freshet.yaml");
  }

  DatabaseServer server() {
    return server;
  }

  /** Returns the first shard. */
  RedisServer redis() {
    return shards.get(0);
  }

  List<RedisServer> shards() {
    return shards;
  }

  KafkaBroker kafka() {
    return kafka;
  }

  Path settings() {
    return settings;
  }

  /** Starts the given roles, or all roles if none is given, and waits until they are ready. */
  void startPipeline(RoleName... roles) {
    pipeline = RunningPipeline.start(settings, roles);
    require(pipeline.awaitReady(Duration.ofMinutes(2)), "the pipeline did not become ready");
  }

  /**
   * Restarts the pipeline with the invalidator in a separate process, so that the user can stop the
   * invalidator alone. Returns that process.
   */
  ChildProcess restartWithSeparateInvalidator() {
    stopPipeline();
    startPipeline(RoleName.CDC_CONSUMER, RoleName.HOTKEY_DETECTOR, RoleName.WARMER);
    // Serve the dashboard now, before the invalidator's process can take its port.
    dashboard = requireNonNull(pipeline).serve();
    ChildProcess invalidator =
        sandbox.java(
            "invalidator",
            List.of(),
            Main.class.getName(),
            "run",
            "invalidator",
            "-c",
            settings.toString());
    invalidator.awaitUntil(() -> invalidator.output().contains("Ready"));
    return invalidator;
  }

  /**
   * Returns the dashboard's address. It is empty before {@link #restartWithSeparateInvalidator}, or
   * if the port is taken.
   */
  Optional<URI> dashboard() {
    return dashboard;
  }

  void stopPipeline() {
    if (pipeline != null) {
      pipeline.close();
      pipeline = null;
    }
  }

  /** Runs a command on the demo's settings, with its output on the terminal. */
  void runCommand(String... command) {
    require(
        execute(new PrintWriter(System.out, true, UTF_8), command) == 0,
        "`freshet " + command[0] + "` failed");
  }

  /** Runs a command on the demo's settings, and returns its output whatever its exit status. */
  String outputOf(String... command) {
    StringWriter output = new StringWriter();
    execute(new PrintWriter(output), command);
    return output.toString();
  }

  private int execute(PrintWriter output, String... command) {
    String[] arguments =
        Stream.concat(Stream.of("-c", settings.toString()), Stream.of(command))
            .toArray(String[]::new);
    return Main.execute(output, output, arguments);
  }

  String freshetCommand(String arguments) {
    return "./freshet -c " + settings + " " + arguments;
  }

  static void require(boolean condition, String failureMessage) {
    if (!condition) {
      throw new IllegalStateException(failureMessage);
    }
  }

  @Override
  public void close() {
    stopPipeline();
  }
}
