package dev.freshet.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.core.settings.Deployment;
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

/** The servers, and the pipelines on them, each in a JVM of its own with default options. */
final class Stage {
  private static final String SETTINGS =
      """
      name: freshet
      database: {url: "%s", user: %s}
      kafka: {bootstrap.servers: "%s"}
      redis: {uri: "%s"}
      admin: {listen: "127.0.0.1:%d"}
      caches:
        item: {key: [id], depends-on: [{table: item, key: [id]}], near: off}
        near: {key: [id], depends-on: [{table: other, key: [id]}], near: all}
        uncounted: {key: [id], depends-on: [{table: other, key: [id]}], near: all, hot-above: off}
        uncompressed: {key: [id], depends-on: [{table: other, key: [id]}], near: off,
          compress-above: 64MiB}
        brief: {key: [id], depends-on: [{table: other, key: [id]}], absent-ttl: 1s}
        spread: {table: other, near: off, absent-ttl: 1h}
      """;

  private final Sandbox sandbox;
  private final int rows;
  private final Postgres postgres;
  private final Kafka kafka;
  private final List<Redis> shards;
  private final Database followed;
  private final Path settings;

  /** What a suite needs beside the tables and caches that all have. */
  record Extras(String schema, String caches) {
    static final Extras NONE = new Extras("", "");
  }

  /** Starts the servers and Freshet. */
  Stage(Sandbox sandbox, int rows, boolean clustered, Extras extras) throws IOException {
    this.sandbox = sandbox;
    this.rows = rows;
    this.postgres = sandbox.postgres();
    this.kafka = sandbox.kafka();
    this.shards = clustered ? sandbox.redisCluster(3) : List.of(sandbox.redis());
    this.followed = items("freshet");
    followed.execute(
        "create table other (id int primary key, version int); insert into other select n, 0 from"
            + " generate_series(0, 30000) n;"
            + extras.schema());
    this.settings =
        Files.writeString(
            sandbox.newFolder("freshet").resolve("freshet.yaml"),
            SETTINGS.formatted(
                    followed.url(),
                    Postgres.USER,
                    kafka.address(),
                    redis().uri(),
                    Sandbox.freePort())
                + extras.caches().indent(2));
    Child process =
        sandbox.java("freshet", List.of(), Main.class.getName(), "run", "-c", settings.toString());
    process.awaitUntil(() -> process.output().contains("Ready"));
  }

  Redis redis() {
    return shards.get(0);
  }

  List<Redis> shards() {
    return shards;
  }

  Database database() {
    return followed;
  }

  HikariDataSource newPool() {
    HikariDataSource pool = new HikariDataSource();
    pool.setDataSource(followed.dataSource());
    return pool;
  }

  Deployment deployment() {
    return Deployment.read(SettingsFile.open(settings));
  }

  Path settings() {
    return settings;
  }

  /** Returns the Redis key of one of Freshet's entries, up to its id. */
  String keyPrefix(String cache) {
    return "freshet:" + deployment().cache(cache).fingerprint() + ":";
  }

  Pipeline freshet() {
    return new Pipeline("Freshet", followed, keyPrefix("item"));
  }

  Pipeline startDebeziumDefaults() {
    Database database = items("plain");
    Child process =
        sandbox.java(
            "plain",
            List.of(),
            PlainPipeline.class.getName(),
            database.url(),
            kafka.address(),
            redis().uri());
    process.awaitUntil(
        () ->
            database
                    .column(
                        "select 1 from pg_replication_slots where active and database ="
                            + " current_database()")
                    .size()
                == 1);
    return new Pipeline("Debezium defaults with DEL", database, PlainPipeline.KEY_PREFIX);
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
