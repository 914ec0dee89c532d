package dev.freshet.sandbox;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A single Kafka broker that is its own controller. */
public final class Kafka {
  private static final List<String> JVM =
      List.of("-Xmx512m", "-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");

  private static final String SETTINGS =
      """
      process.roles=broker,controller
      node.id=1
      listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
      controller.listener.names=CONTROLLER
      controller.quorum.voters=1@127.0.0.1:%2$d
      log.dirs=%3$s/data
      auto.create.topics.enable=false
      offsets.topic.replication.factor=1
      offsets.topic.num.partitions=1
      group.initial.rebalance.delay.ms=0
      log.cleaner.dedupe.buffer.size=2097152
      """;

  private final Sandbox sandbox;
  private final Path settings;
  private final int port;
  private Child broker;

  private Kafka(Sandbox sandbox, Path settings, int port) {
    this.sandbox = sandbox;
    this.settings = settings;
    this.port = port;
    this.broker = launch();
  }

  static Kafka create(Sandbox sandbox) {
    int port = Ports.next();
    Path folder = sandbox.newFolder("kafka-data");
    Path settings = folder.resolve("server.properties");
    try {
      Files.writeString(settings, SETTINGS.formatted(port, Ports.next(), folder));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    sandbox
        .java(
            "kafka-format",
            JVM,
            "kafka.tools.StorageTool",
            "format",
            "-t",
            "sandbox",
            "-c",
            settings.toString())
        .awaitSuccess();
    return new Kafka(sandbox, settings, port);
  }

  /** Returns the value for {@code bootstrap.servers}. */
  public String address() {
    return "127.0.0.1:" + port;
  }

  /** Returns the running broker, to send it signals. */
  public Child process() {
    return broker;
  }

  /** Starts again on the same port, with the same data. */
  public void start() {
    broker = launch();
  }

  private Child launch() {
    Child started = sandbox.java("kafka", JVM, "kafka.Kafka", settings.toString());
    started.awaitUntil(() -> Ports.accepts(port));
    return started;
  }
}
