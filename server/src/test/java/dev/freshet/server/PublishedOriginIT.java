package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.OriginQuery;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.sandbox.DatabaseEngine;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the cdc-consumer asks of a loader's connection (rule 9). */
class PublishedOriginIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  @Test
  void anApplicationMustFindTheDeclaredSchemaOrNone_whateverTheCdcConsumerFinds()
      throws SQLException {
    deployment
        .create(
            DeploymentFixture.ITEMS
                + """
                create schema a; create schema b;
                create table a.item (id int primary key); create table b.item (id int primary key);
                create table a.orders (id int primary key); create table b.orders (id int primary key)
                """,
            application("item", "a.item") + application("orders", "a.orders"))
        .start();

    for (String cache : List.of("item", "orders")) {
      assertThat(matchesAfter(cache, "set search_path = a")).as(cache).isTrue();
      assertThat(matchesAfter(cache, "set search_path = none")).as(cache).isTrue();
      assertThat(matchesAfter(cache, "set search_path = b, a")).as(cache).isFalse();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void anApplicationsDefaultDatabaseMustHaveTheDeclaredTableOrNone(DatabaseEngine engine)
      throws SQLException {
    deployment
        .on(engine)
        .create(DeploymentFixture.ITEMS, application("item", deployment.name + ".item"))
        .start();
    deployment.server().createDatabase(deployment.name + "_copy").execute(DeploymentFixture.ITEMS);

    assertThat(matchesAfter("item", "use " + deployment.name)).isTrue();
    assertThat(matchesAfter("item", "use mysql")).isTrue();
    assertThat(matchesAfter("item", "use " + deployment.name + "_copy")).isFalse();
  }

  @Test
  void onlySettingsThatALoadFixesAreShared() {
    assertOnlyTheFirstIsShared(
        "current_setting('timezone') || current_setting('DateStyle', true)",
        "current_setting('role')",
        "current_setting('session_authorization')",
        "current_setting('application_name')",
        "current_setting('TimeZone' || name, true)");
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void onlyVariablesThatAQueryAssignsAreShared(DatabaseEngine engine) {
    deployment.on(engine);
    assertOnlyTheFirstIsShared(
        "concat(@n := 0, @N := @n + 1)", "concat(@n := 0, @tenant)", "concat(@n := @n + 1)");
  }

  private void assertOnlyTheFirstIsShared(String... values) {
    String cache =
        """
        c%d: {query: "select %s as name from item where id = :id", key: [id],
          depends-on: [{table: item, key: [id]}]}
        """;
    deployment
        .create(
            DeploymentFixture.ITEMS,
            IntStream.range(0, values.length)
                .mapToObj(i -> cache.formatted(i, values[i]))
                .collect(Collectors.joining()))
        .start();

    for (int i = 0; i < values.length; i++) {
      assertThat(published("c" + i).equals(CapturedOrigin.PER_SESSION))
          .as(values[i])
          .isEqualTo(i > 0);
    }
  }

  private boolean matchesAfter(String cache, String setUp) throws SQLException {
    try (Connection connection = deployment.database().connect();
        Statement statement = connection.createStatement()) {
      statement.execute(setUp);
      return published(cache)
          .matches(OriginQuery.of(SqlDialect.of(connection), settings(cache)).ask(connection));
    }
  }

  private CapturedOrigin published(String cache) {
    String mark = deployment.name + "::mark";
    String listing = SharedServers.REDIS.get().call("HGET", mark, "listing");
    String origin =
        SharedServers.REDIS.get().call("HGET", mark, "o:" + settings(cache).fingerprint());
    return CapturedOrigin.parse(origin.substring(listing.length())).orElseThrow();
  }

  private CacheSettings settings(String cache) {
    return DeploymentSettings.read(SettingsFile.open(deployment.settingsFile())).cache(cache);
  }

  private static String application(String cache, String table) {
    return "%s: {key: [id], depends-on: [{table: %s, key: [id]}]}\n".formatted(cache, table);
  }
}
