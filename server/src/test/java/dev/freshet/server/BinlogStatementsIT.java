package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.sandbox.DatabaseEngine;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Changes that the binlog shows as a statement's text, or does not show at all. */
class BinlogStatementsIT extends BinlogFixture {
  private static final String RESTORE =
      "set sql_log_bin = 0; drop table item; create table item (id int primary key, name text not"
          + " null); insert into item values (1, '%s')";

  @Test
  void aWriteThatIsLoggedAsAStatementFlushes_alsoThroughATriggerOrAFunction() {
    site.create(
            DeploymentFixture.ITEMS
                + """
                create table inbox (name text);
                create trigger copy after insert on inbox for each row update item set name = new.name;
                create function touch() returns int deterministic begin update item set name = 'function'; return 1; end
                """,
            DeploymentFixture.ITEM_CACHE)
        .start();
    FreshCache<Integer, JsonNode> items = site.cache("item", Integer.class);

    for (Map.Entry<String, String> write :
        List.of(
            Map.entry("direct", "update item set name = 'direct'"),
            Map.entry(
                "trigger", "use mysql; insert into " + site.name + ".inbox values ('trigger')"),
            Map.entry("function", "do touch()"))) {
      Reads.cached(items, 1);
      change("set binlog_format = STATEMENT; " + write.getValue());
      assertThat(Reads.name(items, 1)).isEqualTo(write.getKey());
    }
    assertThat(site.lastFlush()).contains("binlog_format is not ROW");
  }

  @Test
  void mySqlTellsWhichDatabasesAStatementCanReach() {
    assumeTrue(engine == DatabaseEngine.MYSQL);
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    long flushes = site.flushes();

    change(
        "create database %s; use %1$s; create table item (id int); set binlog_format = STATEMENT; insert into item values (1); drop database %1$s"
            .formatted(site.name + "_other"));

    assertThat(site.flushes()).isEqualTo(flushes);
  }

  @Test
  void ddlIsRecognisedInAnyCharacterSetOfItsSession() throws IOException {
    site.create(
            "create table `größe` (id int primary key); create table `表` (id int primary key);"
                + DeploymentFixture.ITEMS,
            DeploymentFixture.ITEM_CACHE
                + "\n"
                + "latin1: {table: größe, max-staleness: 10m}\n"
                + "sjis: {table: 表, max-staleness: 10m}")
        .start();
    List<Long> untouched = site.generations("item");

    for (List<String> each :
        List.of(List.of("latin1", "ISO-8859-1", "größe"), List.of("sjis", "Shift_JIS", "表"))) {
      change("insert into `" + each.get(2) + "` values (1)");
      FreshCache<Integer, JsonNode> cache = site.cache(each.get(0), Integer.class);
      assertThat(Reads.cached(cache, 1)).isPresent();
      Path script = SharedServers.SANDBOX.newFolder("script").resolve("truncate.sql");
      Files.writeString(script, "truncate `" + each.get(2) + "`;", Charset.forName(each.get(1)));

      String shell = site.server().shellCommand(site.name).replace("utf8mb4", each.get(0));
      SharedServers.SANDBOX.run("sh", "-c", shell + " < " + script).awaitSuccess();
      site.awaitCaughtUp();

      assertThat(cache.get(1)).isEmpty();
      // The engine's own times would tell later, so ask what the cause was.
      assertThat(site.lastFlush()).endsWith("was altered");
    }
    assertThat(site.generations("item")).isEqualTo(untouched);
  }

  @Test
  void noSecretReachesKafka_andHousekeepingFlushesNothing() {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    long flushes = site.flushes();

    change(
        """
        create user %1$s identified by 'hunter2';
        /* any comment */ alter user %1$s identified by 'hunter2';
        set password for %1$s = /*M! password */ ('hunter2');
        grant select on item to %1$s;
        drop user %1$s;
        create table remote (id int comment 'mysql://user:hunter2@host');
        flush tables item;
        analyze table item
        """
            .formatted(site.name + "_account")
            .replace(
                "/*M! password */ ('hunter2')",
                engine == DatabaseEngine.MYSQL ? "'hunter2'" : "password('hunter2')"));

    assertThat(KafkaRecords.asText(site))
        .contains("item:")
        .doesNotContain("hunter2", site.name + "_account");
    assertThat(site.flushes()).isEqualTo(flushes);
  }

  @Test
  void aRestoreThatBypassesTheBinlogIsNoticed_alsoWhileFreshetIsStopped() {
    site.create(
            DeploymentFixture.ITEMS + "create table other (id int primary key)",
            DeploymentFixture.ITEM_CACHE + "\nother: {table: other}")
        .start();
    FreshCache<Integer, JsonNode> items = site.cache("item", Integer.class);
    List<Long> untouched = site.generations("other");

    awaitTheNextSecond();
    Reads.cached(items, 1);
    site.stop();
    site.sql(RESTORE.formatted("stopped"));
    site.start().awaitCaughtUp();
    assertThat(Reads.name(items, 1)).isEqualTo("stopped");

    awaitTheNextSecond();
    Reads.cached(items, 1);
    site.sql(RESTORE.formatted("running"));
    await().until(() -> Reads.name(items, 1), "running"::equals);
    assertThat(site.generations("other")).isEqualTo(untouched);
  }

  @Test
  void anUnloggedWriteToAQuietTableIsNoticed() {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    FreshCache<Integer, JsonNode> items = site.cache("item", Integer.class);
    awaitTheNextSecond();
    Reads.cached(items, 1);

    site.sql("set sql_log_bin = 0; update item set name = 'first'");
    await().until(() -> Reads.name(items, 1), "first"::equals);
    assertThat(site.lastFlush()).contains("outside the binlog");

    // The table's time may well stay the same for this one.
    site.sql("set sql_log_bin = 0; update item set name = 'second'");
    await().until(() -> Reads.name(items, 1), "second"::equals);
  }

  @Test
  void anUpsertThatChangesNothingFlushesNothing_ifUpdateTimesAreNotWatched() {
    site.ignoringUpdateTimes()
        .create(
            "create table item (id int primary key, name varchar(9) unique); insert into item"
                + " values (1, 'old'); create table other (id int primary key)",
            DeploymentFixture.ITEM_CACHE + "\nother: {table: other}");
    List<Long> untouched = site.start().generations("item");
    List<Long> restored = site.generations("other");
    awaitTheNextSecond();

    site.sql(
        "insert ignore into item values (2, 'old'); set sql_log_bin = 0; drop table other; create"
            + " table other (id int primary key)");
    await().until(() -> site.lists("other") && !site.generations("other").equals(restored));
    site.awaitCaughtUp();

    assertThat(site.generations("item")).isEqualTo(untouched);
  }

  @Test
  void redefiningAViewOrFunctionFlushes_andItsNewTablesAreChecked() {
    site.create(
            DeploymentFixture.ITEMS
                + """
                create table secret (name text); insert into secret values ('hidden');
                create view inner_view as select id, name from item;
                create view outer_view as select * from inner_view;
                create function inner_label(n text) returns text deterministic return n;
                create function label(n text) returns text deterministic return inner_label(n)
                """,
            DeploymentFixture.ITEM_CACHE
                + """

                viewed: {query: "select name from outer_view where id = :id", key: [id], max-staleness: 10m, depends-on: [{table: item, key: [id]}]}
                called: {query: "select label(name) name from item where id = :id", key: [id], max-staleness: 10m, depends-on: [{table: item, key: [id]}]}
                """)
        .start();
    FreshCache<Integer, JsonNode> viewed = site.cache("viewed", Integer.class);
    FreshCache<Integer, JsonNode> called = site.cache("called", Integer.class);
    List<Long> untouched = site.generations("item");
    String view = "create or replace view inner_view as select id, %s name from item";
    String function =
        "drop function inner_label; create function inner_label(n text) returns text deterministic"
            + " return %s";

    Reads.cached(viewed, 1);
    change("create view unrelated as select name from item");
    Reads.assertHit(viewed, 1);
    change(view.formatted("upper(name)"));
    assertThat(Reads.names(viewed, 1)).containsExactly("OLD");

    Reads.cached(called, 1);
    change(function.formatted("reverse(n)"));
    assertThat(Reads.names(called, 1)).containsExactly("dlo");

    // The catalog shows nothing of a change that is undone before Freshet is back.
    site.stop();
    site.sql(view.formatted("'passing'"));
    Reads.cached(viewed, 2);
    site.sql(view.formatted("upper(name)"));
    site.start().awaitCaughtUp();
    assertThat(Reads.names(viewed, 2)).containsExactly("TWO");

    site.sql(view.formatted("(select max(name) from secret)"));
    site.sql(function.formatted("(select max(name) from secret)"));
    await().until(() -> !site.lists("viewed") && !site.lists("called"));
    assertThat(site.run("check").out()).contains(".secret, which depends-on lacks");
    assertThat(site.generations("item")).isEqualTo(untouched);
  }

  /** The server keeps a table's times in whole seconds. */
  private void awaitTheNextSecond() {
    List<String> now = site.database().column("select unix_timestamp()");
    await().until(() -> !site.database().column("select unix_timestamp()").equals(now));
  }
}
