package dev.freshet.demo;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseServer;
import dev.freshet.sandbox.Postgres;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Loads a user's dump, caches its tables as {@code freshet init} would, and reads one row twice.
 */
record OwnDump(Stage stage, Path dump) {
  private static final int MOST_ERRORS_SHOWN = 5;

  private static final String WHOLE_NUMBER_KEY =
      """
      select quote_ident(attname) from pg_index
      join pg_attribute on attrelid = indrelid and attnum = indkey[0]
      where indrelid = $name$%s$name$::regclass and indisprimary and indnkeyatts = 1
        and atttypid::regtype::text in ('smallint', 'integer', 'bigint')\
      """;

  /** Returns commands that the user can try afterwards. */
  List<String> show() {
    System.out.println("Loading " + dump + " ...");
    DatabaseServer.Loaded loaded = stage.postgres().load("demo", dump);
    if (!loaded.errors().isEmpty()) {
      System.out.println(loaded.errors().size() + " statement(s) failed and were skipped:");
      loaded.errors().stream()
          .limit(MOST_ERRORS_SHOWN)
          .forEach(error -> System.out.println("  " + error));
    }
    Database database = stage.postgres().database(loaded.database());
    stage.freshet(
        "init",
        "--name",
        "demo",
        "--url",
        database.url(),
        "--user",
        Postgres.USER,
        "--kafka",
        stage.kafka().address(),
        "--redis",
        stage.redis().uri());
    stage.freshet("check");
    stage.startPipeline();
    stage.freshet("status");
    Optional<String[]> get =
        Deployment.read(SettingsFile.open(stage.settings())).caches().values().stream()
            .flatMap(cache -> sampleRead(database, cache))
            .findFirst();
    get.ifPresent(stage::freshet);
    get.ifPresent(stage::freshet);
    return List.of(
        stage.freshetCommand(get.map(words -> String.join(" ", words)).orElse("get CACHE KEY")),
        stage.postgres().shellCommand(loaded.database()));
  }

  private static Stream<String[]> sampleRead(Database database, CacheSettings cache) {
    String table = cache.dependencies().get(0).table().quoted();
    return database.column(WHOLE_NUMBER_KEY.formatted(table)).stream()
        .flatMap(
            column -> database.column("select " + column + " from " + table + " limit 1").stream())
        .map(key -> new String[] {"get", cache.name(), key});
  }
}
