package dev.freshet.faults;

import com.google.common.collect.ObjectArrays;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Setting;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.Kafka;
import dev.freshet.sandbox.Postgres;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.sandbox.TcpProxy;
import dev.freshet.topics.KafkaSettings;
import dev.freshet.topics.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The servers, two processes of every role, and the applications. */
final class Stage implements AutoCloseable {
  static final String SETTINGS = "freshet.yaml";

  private static final List<String> JVM =
      List.of("-Xmx384m", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError");

  private final Sandbox sandbox = new Sandbox();
  final Path folder = sandbox.newFolder("run");
  final Board board = new Board(folder);
  final Kafka kafka = sandbox.kafka();
  final RedisFleet redis;
  final TcpProxy databaseProxy;
  final Deployment deployment;
  final Topics topics;
  final List<Member> cdcConsumers;
  final List<Member> invalidators;

  /** Each is a hotkey-detector and a warmer. */
  final List<Member> helpers;

  final List<Member> applications;
  private final History writes = new History(folder, Writers.SUFFIX);
  private volatile Postgres postgres = sandbox.postgres();

  Stage(RedisFleet.Layout layout, long seed) throws IOException {
    postgres.createDatabase(Items.NAME).execute(Items.SCHEMA);
    this.databaseProxy = new TcpProxy(postgres.port());
    this.redis = new RedisFleet(sandbox, layout);
    String url = "jdbc:postgresql://127.0.0.1:" + databaseProxy.port() + "/" + Items.NAME;
    Path settings =
        Files.writeString(
            folder.resolve(SETTINGS),
            Items.settings(url, kafka.address(), redis.uri(), Sandbox.freePort()));
    Setting root = SettingsFile.open(settings);
    this.deployment = Deployment.read(root);
    this.topics = new Topics(Items.NAME, KafkaSettings.read(root));
    this.cdcConsumers = twoOf(settings, "cdc-consumer");
    this.invalidators = twoOf(settings, "invalidator");
    this.helpers = twoOf(settings, "hotkey-detector", "warmer");
    Stream.of(cdcConsumers, invalidators, helpers)
        .flatMap(List::stream)
        .forEach(Member::awaitReady);
    this.applications =
        IntStream.range(0, Board.APPLICATIONS)
            .mapToObj(
                i ->
                    new Member(
                        "application " + i,
                        () ->
                            sandbox.niceJava(
                                "application",
                                JVM,
                                Application.class.getName(),
                                folder.toString(),
                                url,
                                "" + i,
                                "" + (seed + i))))
            .toList();
    applications.forEach(Member::awaitReady);
  }

  List<Member> members() {
    return Stream.of(cdcConsumers, invalidators, helpers, applications)
        .flatMap(List::stream)
        .toList();
  }

  Postgres postgres() {
    return postgres;
  }

  void replacePostgres(Postgres successor) {
    postgres = successor;
    databaseProxy.pointTo(successor.port());
  }

  /** Returns the database, by a way that no fault of the network touches. */
  Database database() {
    return postgres.database(Items.NAME);
  }

  Writers writers() {
    return new Writers(database().dataSource(), writes);
  }

  Member leader() {
    Waiting.until(
        "one cdc-consumer leads", () -> cdcConsumers.stream().filter(Member::leads).count() == 1);
    return cdcConsumers.get(cdcConsumers.get(0).leads() ? 0 : 1);
  }

  @Override
  public void close() throws IOException {
    try (sandbox) {
      databaseProxy.close();
    }
  }

  private List<Member> twoOf(Path settings, String... roles) {
    String[] arguments =
        ObjectArrays.concat(new String[] {"-c", settings.toString(), "run"}, roles, String.class);
    return IntStream.range(0, 2)
        .mapToObj(
            i ->
                new Member(
                    String.join("+", roles) + " " + i,
                    () -> sandbox.java("freshet", JVM, "dev.freshet.server.Main", arguments)))
        .toList();
  }
}
