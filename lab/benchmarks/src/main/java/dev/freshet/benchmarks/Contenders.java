package dev.freshet.benchmarks;

import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.Child;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.Kafka;
import dev.freshet.sandbox.Postgres;
import dev.freshet.sandbox.Redis;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.server.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Starts the pipelines, each in a JVM of its own with default options, on the same servers. */
final class Contenders {
  private static final String SETTINGS =
      """
      name: freshet
      database: {url: "%s", user: %s}
      kafka: {bootstrap.servers: "%s"}
      redis: {uri: "%s"}
      admin: {listen: "127.0.0.1:%d"}
      caches: {item: {table: item}}
      """;

  private final Sandbox sandbox;
  private final int rows;
  private final Postgres postgres;
  private final Kafka kafka;
  private final Redis redis;

  Contenders(Sandbox sandbox, int rows) {
    this.sandbox = sandbox;
    this.rows = rows;
    this.postgres = sandbox.postgres();
    this.kafka = sandbox.kafka();
    this.redis = sandbox.redis();
  }

  Redis redis() {
    return redis;
  }

  Contender freshet() throws IOException {
    Database database = items("freshet");
    Path file =
        Files.writeString(
            sandbox.newFolder("freshet").resolve("freshet.yaml"),
            SETTINGS.formatted(
                database.url(), Postgres.USER, kafka.address(), redis.uri(), Sandbox.freePort()));
    Child process =
        sandbox.java("freshet", List.of(), Main.class.getName(), "run", "-c", file.toString());
    process.awaitUntil(() -> process.output().contains("Ready"));
    Fingerprint cache = Deployment.read(SettingsFile.open(file)).cache("item").fingerprint();
    return new Contender("Freshet", database, "freshet:" + cache + ":");
  }

  Contender debeziumDefaults() {
    Database database = items("plain");
    Child process =
        sandbox.java(
            "plain",
            List.of(),
            PlainPipeline.class.getName(),
            database.url(),
            kafka.address(),
            redis.uri());
    process.awaitUntil(
        () ->
            database
                    .column(
                        "select 1 from pg_replication_slots where active and database ="
                            + " current_database()")
                    .size()
                == 1);
    return new Contender("Debezium defaults with DEL", database, PlainPipeline.KEY_PREFIX);
  }

  private Database items(String name) {
    Database database = postgres.createDatabase(name);
    database.execute(
        "create table item (id int primary key, name text, version int); insert into item select n,"
            + " 'Item ' || n, 0 from generate_series(0, "
            + (rows - 1)
            + ") n");
    return database;
  }
}
