package dev.freshet.faults;

import com.google.common.collect.ObjectArrays;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingNode;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.KafkaBroker;
import dev.freshet.sandbox.PostgresServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.sandbox.TcpProxy;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.KafkaSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Everything that a fault run starts: the servers, two processes of every role, and the
 * applications.
 */
final class FaultEnvironment implements AutoCloseable {
  static final String SETTINGS = "freshet.yaml";

  private static final List<String> JVM_OPTIONS =
      List.of("-Xmx384m", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError");

  private final Sandbox sandbox = new Sandbox();
  final Path folder = sandbox.newFolder("run");
  final SharedCounters counters = new SharedCounters(folder);
  final KafkaBroker kafka = sandbox.kafka();
  final ReplicatedRedis redis;
  final TcpProxy databaseProxy;
  final DeploymentSettings deployment;
  final DeploymentTopics topics;
  final List<RestartableProcess> cdcConsumers;
  final List<RestartableProcess> invalidators;

  /** Each of these processes runs both a hotkey-detector and a warmer. */
  final List<RestartableProcess> helpers;

  final List<RestartableProcess> applications;
  private final HistoryFile writes = new HistoryFile(folder, WriteWorkload.SUFFIX);
  private volatile PostgresServer postgres = sandbox.postgres();

  FaultEnvironment(ReplicatedRedis.Layout layout, long seed) throws IOException {
    postgres.createDatabase(ItemTable.NAME).execute(ItemTable.SCHEMA);
    this.databaseProxy = new TcpProxy(postgres.port());
    this.redis = new ReplicatedRedis(sandbox, layout);
    String url = "jdbc:postgresql://127.0.0.1:" + databaseProxy.port() + "/" + ItemTable.NAME;
    Path settings =
        Files.writeString(
            folder.resolve(SETTINGS),
            ItemTable.settings(url, kafka.address(), redis.uri(), Sandbox.freePort()));
    SettingNode root = SettingsFile.open(settings);
    this.deployment = DeploymentSettings.read(root);
    this.topics = new DeploymentTopics(ItemTable.NAME, KafkaSettings.read(root));
    this.cdcConsumers = startTwoProcesses(settings, "cdc-consumer");
    this.invalidators = startTwoProcesses(settings, "invalidator");
    this.helpers = startTwoProcesses(settings, "hotkey-detector", "warmer");
    Stream.of(cdcConsumers, invalidators, helpers)
        .flatMap(List::stream)
        .forEach(RestartableProcess::awaitReady);
    this.applications =
        IntStream.range(0, SharedCounters.APPLICATIONS)
            .mapToObj(
                i ->
                    new RestartableProcess(
                        "application " + i,
                        () ->
                            sandbox.niceJava(
                                "application",
                                JVM_OPTIONS,
                                WorkloadApplication.class.getName(),
                                folder.toString(),
                                url,
                                "" + i,
                                "" + (seed + i))))
            .toList();
    applications.forEach(RestartableProcess::awaitReady);
  }

  List<RestartableProcess> processes() {
    return Stream.of(cdcConsumers, invalidators, helpers, applications)
        .flatMap(List::stream)
        .toList();
  }

  PostgresServer postgres() {
    return postgres;
  }

  void replacePostgres(PostgresServer successor) {
    postgres = successor;
    databaseProxy.pointTo(successor.port());
  }

  /** Returns the database on its own port, which bypasses the proxy and so any network fault. */
  Database database() {
    return postgres.database(ItemTable.NAME);
  }

  WriteWorkload writers() {
    return new WriteWorkload(database().dataSource(), writes);
  }

  RestartableProcess leader() {
    Waits.until(
        "one cdc-consumer leads",
        () -> cdcConsumers.stream().filter(RestartableProcess::isLeader).count() == 1);
    return cdcConsumers.get(cdcConsumers.get(0).isLeader() ? 0 : 1);
  }

  @Override
  public void close() throws IOException {
    try (sandbox) {
      databaseProxy.close();
    }
  }

  private List<RestartableProcess> startTwoProcesses(Path settings, String... roles) {
    String[] arguments =
        ObjectArrays.concat(new String[] {"-c", settings.toString(), "run"}, roles, String.class);
    return IntStream.range(0, 2)
        .mapToObj(
            i ->
                new RestartableProcess(
                    String.join("+", roles) + " " + i,
                    () ->
                        sandbox.java("freshet", JVM_OPTIONS, "dev.freshet.server.Main", arguments)))
        .toList();
  }
}
