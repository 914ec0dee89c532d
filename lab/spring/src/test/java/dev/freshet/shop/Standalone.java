package dev.freshet.shop;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.DatabaseServer;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Starts applications that no pipeline serves. The bound is long, so whatever is stored is served,
 * and a wrong fill shows in the next read.
 */
final class Standalone {
  private static final Sandbox SANDBOX = new Sandbox();
  static final RedisServer REDIS = SANDBOX.redis();

  private static final Path SETTINGS = settings();
  private static final Map<DatabaseEngine, DatabaseServer> servers =
      new EnumMap<>(DatabaseEngine.class);
  private static final AtomicInteger numbers = new AtomicInteger();

  private Standalone() {}

  /** Returns a key that no other test has used. */
  static int newId() {
    return numbers.incrementAndGet();
  }

  static DatabaseServer server(DatabaseEngine engine) {
    return servers.computeIfAbsent(engine, SANDBOX::database);
  }

  static Database newDatabase(DatabaseEngine engine) {
    return withTables(server(engine).createDatabase("club" + newId()));
  }

  static Database withTables(Database database) {
    database.execute(
        "create table member (id int primary key, name text); create table badge (id int primary"
            + " key, name text); create view member_view as select id, name from member");
    return database;
  }

  /** Inserts a member and a badge, both named "old". */
  static int newMember(Database database) {
    int id = newId();
    database.execute(
        "insert into member values (%d, 'old'); insert into badge values (%d, 'old')"
            .formatted(id, id));
    return id;
  }

  static void rename(Database database, int id) {
    database.execute("update member set name = 'new' where id = " + id);
  }

  static String[] properties(Database... database) {
    List<String> properties =
        new ArrayList<>(
            List.of(
                "logging.level.root=warn",
                "spring.main.banner-mode=off",
                "spring.data.redis.url=" + REDIS.uri(),
                "spring.data.redis.repositories.enabled=false",
                "spring.data.jpa.repositories.enabled=false",
                "freshet.settings=file:" + SETTINGS));
    for (Database each : database) {
      properties.add("spring.datasource.url=" + each.url());
      properties.add("spring.datasource.username=" + each.user());
    }
    return properties.toArray(String[]::new);
  }

  static SpringApplicationBuilder application(Class<?>... sources) {
    return new SpringApplicationBuilder(sources).properties(properties());
  }

  static SpringApplicationBuilder application(Database database, Class<?>... sources) {
    return new SpringApplicationBuilder(sources).properties(properties(database));
  }

  static SpringApplicationBuilder withoutFile(Class<?>... sources) {
    return new SpringApplicationBuilder(sources)
        .properties(
            Stream.of(properties())
                .filter(
                    each ->
                        !each.startsWith("freshet.") && !each.startsWith("spring.data.redis.url"))
                .toArray(String[]::new));
  }

  static TransactionTemplate transaction(ConfigurableApplicationContext application) {
    return new TransactionTemplate(application.getBean(PlatformTransactionManager.class));
  }

  private static Path settings() {
    try {
      return Files.writeString(
          SANDBOX.newFolder("club").resolve("freshet.yaml"),
          """
          name: club
          redis: {uri: "%s", timeout: 20s}
          caches:
            names: &names
              key: [id]
              depends-on: [{table: member, key: [id]}]
              max-staleness: 10m
              beta: 0
            pages: *names
            tenants: {<<: *names, vary: [tenant_name]}
            customers: {<<: *names, depends-on: [{table: customer, key: [id]}]}
          """
              .formatted(REDIS.uri()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
