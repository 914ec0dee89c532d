package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.PostgresServer;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.shop.app.ShopApplication;
import dev.freshet.shop.plain.PlainApplication;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * The servers and the pipeline that all tests share, and a way to start the application on them.
 */
final class Shop {
  static final Duration BOUND = Duration.ofSeconds(2);

  static final Sandbox SANDBOX = new Sandbox(serverClassPath());
  static final PostgresServer POSTGRES = SANDBOX.postgres();
  static final RedisServer REDIS = SANDBOX.redis();
  static final String KAFKA = SANDBOX.kafka().address();
  static final Database DATABASE = POSTGRES.createDatabase("shop");

  private static final AtomicInteger ids = new AtomicInteger();
  private static final Path SETTINGS = settings();
  static final ChildProcess SERVER = runPipeline(SETTINGS);

  static {
    Awaitility.setDefaultTimeout(Duration.ofSeconds(60));
    Awaitility.setDefaultPollInterval(Duration.ofMillis(20));
    Awaitility.pollInSameThread();
  }

  private Shop() {}

  static ChildProcess runPipeline(Path settings) {
    return SANDBOX.java(
        "freshet",
        List.of(),
        "dev.freshet.server.Main",
        "run",
        "-c",
        settings.toString(),
        "cdc-consumer",
        "invalidator");
  }

  static ConfigurableApplicationContext start(Database database, String... properties) {
    return start(database, List.of(), properties);
  }

  static ConfigurableApplicationContext start(
      Database database, List<Class<?>> beans, String... properties) {
    return new SpringApplicationBuilder(ShopApplication.class)
        .sources(beans.toArray(Class<?>[]::new))
        .bannerMode(Banner.Mode.OFF)
        .properties(
            "logging.level.root=warn",
            "spring.datasource.url=" + database.url(),
            "spring.datasource.username=" + database.user(),
            "spring.data.redis.url=" + REDIS.uri(),
            "spring.data.redis.repositories.enabled=false",
            "freshet.settings=file:" + SETTINGS)
        .properties(properties)
        .run();
  }

  /** Returns an application that has only the data sources which a test gives it. */
  static SpringApplicationBuilder withoutDataSource() {
    return Standalone.application(PlainApplication.class)
        .properties("freshet.settings=file:" + SETTINGS);
  }

  /** Inserts a customer named "old", and waits until the pipeline has passed that. */
  static int newCustomer() {
    int id = ids.incrementAndGet();
    DATABASE.execute("insert into customer values (" + id + ", 'old')");
    awaitCaughtUp();
    return id;
  }

  /** A client keeps a mark for a beat, so this waits for one more. */
  static void awaitCaughtUp() {
    long wanted = System.currentTimeMillis() + 100;
    SERVER.awaitUntil(
        () ->
            REDIS.call("HKEYS", "shop::mark").contains("c:customers:")
                && Long.parseLong(REDIS.call("HGET", "shop::mark", "time")) > wanted);
  }

  static void psql(String statement) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(POSTGRES.shellCommand("shop").split(" ", -1)));
    command.addAll(List.of("-Xqc", statement));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
  }

  private static Path settings() {
    DATABASE.execute(
        "create table customer (id int primary key, name text not null); create table note (id"
            + " serial primary key, customer_id int, text text not null); alter table customer"
            + " replica identity full");
    String text =
        """
        name: shop
        database: {url: "%s", user: postgres}
        kafka: {bootstrap.servers: "%s"}
        redis: {uri: "%s", timeout: 20s}
        admin: {listen: "127.0.0.1:%d"}
        caches:
          customers:
            key: [id]
            depends-on: [{table: customer, key: [id]}]
            max-staleness: 10m
          names:
            key: [id]
            depends-on: [{table: customer, key: [id]}]
            max-staleness: %dms
            near: all
          ids:
            key: [name]
            depends-on: [{table: customer, key: [name]}]
            max-staleness: %dms
        evict:
          - {table: customer, key: "customers::{id}"}
        """
            .formatted(
                DATABASE.url(),
                KAFKA,
                REDIS.uri(),
                Sandbox.freePort(),
                BOUND.toMillis(),
                BOUND.toMillis());
    try {
      return Files.writeString(SANDBOX.newFolder("shop").resolve("freshet.yaml"), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String serverClassPath() {
    try {
      return Files.readString(Path.of(System.getProperty("server.classpath")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
