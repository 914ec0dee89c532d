package dev.freshet.demo;

import dev.freshet.cdc.DatabaseConnectors;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Loads a user's dump, has {@code freshet init} declare a cache for each table, and reads one row
 * twice.
 */
record UserDumpScript(DemoEnvironment environment, Path dump) implements DemoScript {
  private static final int MAX_ERRORS_SHOWN = 5;

  @Override
  public List<String> run() {
    System.out.println("Loading " + dump + " ...");
    DatabaseServer.ScriptResult loaded = environment.server().load("demo", dump);
    if (!loaded.errors().isEmpty()) {
      System.out.println(loaded.errors().size() + " statement(s) failed and were skipped:");
      loaded.errors().stream()
          .limit(MAX_ERRORS_SHOWN)
          .forEach(error -> System.out.println("  " + error));
    }
    Database database = environment.server().database(loaded.database());
    String[] init = {
      "init",
      "--name",
      "demo",
      "--url",
      database.url(),
      "--user",
      database.user(),
      "--kafka",
      environment.kafka().address(),
      "--redis",
      environment.redis().uri()
    };
    environment.runCommand(
        Stream.concat(Stream.of(init), tablesOf(database)).toArray(String[]::new));
    environment.runCommand("check");
    environment.startPipeline();
    environment.runCommand("status");
    Optional<String[]> get =
        DeploymentSettings.read(SettingsFile.open(environment.settings()))
            .caches()
            .values()
            .stream()
            .flatMap(cache -> sampleRead(database, cache))
            .findFirst();
    get.ifPresent(environment::runCommand);
    get.ifPresent(environment::runCommand);
    return List.of(
        environment.freshetCommand(
            get.map(words -> String.join(" ", words)).orElse("get CACHE KEY")),
        environment.server().shellCommand(loaded.database()));
  }

  /** Returns every table's name, as {@code freshet init} takes it. */
  private static Stream<String> tablesOf(Database database) {
    try {
      return DatabaseConnectors.of(database.url(), database.user(), null).survey().stream()
          .map(table -> table.table().toString());
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /**
   * Returns the command that reads the table's first row, or nothing unless the primary key is a
   * single whole number.
   */
  private static Stream<String[]> sampleRead(Database database, CacheSettings cache) {
    TableName table = cache.dependencies().get(0).table();
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      SqlDialect dialect = SqlDialect.of(connection);
      ResultSet parts =
          connection
              .getMetaData()
              .getPrimaryKeys(connection.getCatalog(), table.schema(), table.table());
      String column = parts.next() ? dialect.quote(parts.getString("COLUMN_NAME")) : null;
      if (column == null || parts.next()) {
        return Stream.empty();
      }
      ResultSet row =
          statement.executeQuery("select " + column + " from " + dialect.name(table) + " limit 1");
      return row.next() && row.getString(1).matches("\\d+")
          ? Stream.<String[]>of(new String[] {"get", cache.name(), row.getString(1)})
          : Stream.empty();
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }
}
