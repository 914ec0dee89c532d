package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** DDL writes no row events, so it is found in the catalog and answered with a flush (rule 8). */
class CatalogChangesIT {
  @RegisterExtension final DeploymentFixture site = new DeploymentFixture();

  private static final String PARTITIONED =
      """
      create table item (id int primary key, name text) partition by range (id);
      create table low partition of item for values from (0) to (10);
      create table high partition of item for values from (10) to (20);
      insert into item values (1, 'old')\
      """;

  private static final String ATTACH =
      "alter table item attach partition low for values from (0) to (10)";

  private static final String ENUM =
      "create type state as enum ('old'); create domain wrapped as state; create table item (id int"
          + " primary key, name wrapped); insert into item values (1, 'old')";

  static Stream<Arguments> silentChanges() {
    return Stream.of(
        Arguments.of(
            DeploymentFixture.ITEMS, "alter table item alter name type text using 'new'", "new"),
        Arguments.of(
            DeploymentFixture.ITEMS,
            "drop table item; " + DeploymentFixture.ITEMS.replace("old", "new"),
            "new"),
        Arguments.of(
            DeploymentFixture.ITEMS,
            "alter table item drop name, add name text default 'new'",
            "new"),
        Arguments.of(ENUM, "alter type state rename value 'old' to 'new'", "new"),
        Arguments.of(PARTITIONED, "drop table low", null),
        Arguments.of(PARTITIONED, "truncate low", null),
        Arguments.of(PARTITIONED, "alter table item detach partition low", null));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("silentChanges")
  void aSilentChangeFlushesAndCaptureGoesOn(String schema, String ddl, String expected) {
    FreshCache<Integer, JsonNode> items = started(schema);

    site.sql(ddl);
    site.awaitCaughtUp();
    assertThat(Reads.name(items, 1)).isEqualTo(expected);

    Reads.cached(items, 15);
    List<Long> generations = site.generations("item");
    site.sql("insert into item values (15, 'new')");
    site.awaitCaughtUp();
    assertThat(Reads.name(items, 15)).isEqualTo("new");
    assertThat(site.generations("item")).isEqualTo(generations);
  }

  @Test
  void aChangeThatIsUndoneWhileFreshetIsStoppedStillFlushes() {
    FreshCache<Integer, JsonNode> items = started(PARTITIONED);
    site.stop();
    site.sql("alter table item detach partition low");
    items.invalidate(1);
    assertThat(Reads.cached(items, 1)).isEmpty();
    site.sql(ATTACH);

    site.start().awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("old");
    assertThat(site.lastFlush())
        .isEqualTo("a table, view or function was altered while the cdc-consumer was stopped");
  }

  @Test
  void vacuumAnalyzeAndOtherTablesFlushNothing() {
    FreshCache<Integer, JsonNode> items = started(DeploymentFixture.ITEMS);

    site.sql("vacuum (freeze, analyze)");
    site.sql(
        "create index on item (name); create table other (id int); alter table other add name"
            + " text");
    site.awaitCaughtUp();

    Reads.assertHit(items, 1);
  }

  @Test
  void aKeyColumnThatChangesTypeIsLearnedByRunningClients() {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    FreshCache<String, JsonNode> items = site.cache("item", String.class);
    assertThat(Reads.cached(items, "01")).isPresent();

    site.sql("alter table item alter id type text; insert into item values ('one', 'text')");
    site.awaitCaughtUp();

    assertThat(Reads.name(items, "one")).isEqualTo("text");
    assertThat(items.get("01")).isEmpty();
  }

  @Test
  void aNewlyCapturedTableWaitsForOpenTransactionsWhileOtherCachesGoOn() throws SQLException {
    site.create(
            DeploymentFixture.ITEMS
                + "create table note (id int primary key, name text); insert into note values (1,"
                + " 'old')",
            DeploymentFixture.ITEM_CACHE)
        .start();
    site.stop();
    FreshCache<Integer, JsonNode> notes =
        site.declare(DeploymentFixture.ITEM_CACHE + "\nnote: {table: note, max-staleness: 10m}")
            .cache("note", Integer.class);

    try (Connection open = site.database().connect();
        Statement statement = open.createStatement()) {
      open.setAutoCommit(false);
      statement.execute("update note set name = 'new'");
      site.launch();
      site.awaitCaughtUp("item");
      site.awaitCaughtUp("item");
      assertThat(site.lists("note")).isFalse();
      Reads.cached(notes, 1);
      statement.execute("insert into note values (2, 'after the table was published')");
      open.commit();
    }
    site.awaitCaughtUp();

    assertThat(Reads.name(notes, 1)).isEqualTo("new");
    site.sql("update note set name = 'later'");
    site.awaitCaughtUp();
    assertThat(Reads.name(notes, 1)).isEqualTo("later");
  }

  @Test
  void aTableThatLosesItsPrimaryKeyLeavesThePublicationUntilItHasOneAgain() {
    FreshCache<Integer, JsonNode> items = started(DeploymentFixture.ITEMS);

    site.sql("alter table item drop constraint item_pkey");
    await().until(() -> !site.lists("item"));
    site.sql("update item set name = 'new' where id = 1");
    site.sql("alter table item add primary key (id)");
    site.awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("new");
  }

  @Test
  void aNewPartitionWithoutAnIdentityIsNeverPublished() {
    site.create(
            "create table event (id int) partition by list (id); create table one partition of"
                + " event for values in (1); alter table event replica identity full; alter table"
                + " one replica identity full",
            "events: {key: [id], depends-on: [{table: event, key: [id]}]}")
        .start();

    site.sql(
        "create table two partition of event for values in (2); insert into event values (2);"
            + " delete from event");
    await().until(() -> !site.lists("events"));

    assertThat(site.database().column("select tablename from pg_publication_tables"))
        .containsExactly("one");
    assertThat(site.run("check").out())
        .contains("ALTER TABLE \"public\".\"two\" REPLICA IDENTITY FULL;");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "alter publication %s set (publish = 'insert')",
        "alter publication %s drop table item",
        "drop publication %s"
      })
  @Tag("thorough")
  void aPublicationThatIsTamperedWithIsMended(String ddl) {
    FreshCache<Integer, JsonNode> items = started(DeploymentFixture.ITEMS);

    site.sql(ddl.formatted(site.name + "_freshet") + "; update item set name = 'new' where id = 1");
    site.awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("new");
    assertThat(site.database().column("select pubupdate and pubtruncate from pg_publication"))
        .containsExactly("t");
  }

  private FreshCache<Integer, JsonNode> started(String schema) {
    FreshCache<Integer, JsonNode> items =
        site.create(schema, DeploymentFixture.ITEM_CACHE).start().cache("item", Integer.class);
    Reads.cached(items, 1);
    return items;
  }
}
