package dev.freshet.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.sandbox.DatabaseServer;
import dev.freshet.sandbox.Engine;
import dev.freshet.sandbox.Kafka;
import dev.freshet.sandbox.Redis;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.server.Main;
import dev.freshet.server.Pipeline;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The demo's servers, its settings file, and a pipeline that can be stopped and started. */
final class Stage implements AutoCloseable {
  private final DatabaseServer server;
  private final List<Redis> shards;
  private final Kafka kafka;
  private final Path settings;
  private @Nullable Pipeline pipeline;

  Stage(Sandbox sandbox, Engine engine) {
    this.server = sandbox.database(engine);
    this.shards = sandbox.redisCluster(3);
    this.kafka = sandbox.kafka();
    this.settings = sandbox.newFolder("demo").resolve("freshet.yaml");
  }

  DatabaseServer server() {
    return server;
  }

  /** Returns the first shard. */
  Redis redis() {
    return shards.get(0);
  }

  List<Redis> shards() {
    return shards;
  }

  Kafka kafka() {
    return kafka;
  }

  Path settings() {
    return settings;
  }

  void startPipeline() {
    pipeline = Pipeline.start(settings);
    require(pipeline.awaitReady(Duration.ofMinutes(2)), "the pipeline did not become ready");
  }

  void stopPipeline() {
    if (pipeline != null) {
      pipeline.close();
      pipeline = null;
    }
  }

  /** Runs a command on the demo's settings, with its output on the terminal. */
  void freshet(String... command) {
    PrintWriter terminal = new PrintWriter(System.out, true, UTF_8);
    String[] arguments =
        Stream.concat(Stream.of("-c", settings.toString()), Stream.of(command))
            .toArray(String[]::new);
    require(
        Main.execute(terminal, terminal, arguments) == 0, "`freshet " + command[0] + "` failed");
  }

  String freshetCommand(String words) {
    return "./freshet -c " + settings + " " + words;
  }

  static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalStateException(otherwise);
    }
  }

  @Override
  public void close() {
    stopPipeline();
  }
}
