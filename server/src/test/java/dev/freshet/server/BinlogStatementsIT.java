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
    deployment
        .create(
            DeploymentFixture.ITEMS
                + """
                create table inbox (name text);
                create trigger copy after insert on inbox for each row update item set name = new.name;
                create function touch() returns int deterministic begin update item set name = 'function'; return 1; end
                """,
            DeploymentFixture.ITEM_CACHE)
        .start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);

    for (Map.Entry<String, String> write :
        List.of(
            Map.entry("direct", "update item set name = 'direct'"),
            Map.entry(
                "trigger",
                "use mysql; insert into " + deployment.name + ".inbox values ('trigger')"),
            Map.entry("function", "do touch()"))) {
      Reads.awaitRedisHit(items, 1);
      executeAndAwaitCaughtUp("set binlog_format = STATEMENT; " + write.getValue());
      assertThat(Reads.name(items, 1)).isEqualTo(write.getKey());
    }
    assertThat(deployment.lastFlush()).contains("binlog_format is not ROW");
  }

  @Test
  void mySqlTellsWhichDatabasesAStatementCanReach() {
    assumeTrue(engine == DatabaseEngine.MYSQL);
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    long flushes = deployment.flushes();

    executeAndAwaitCaughtUp(
        "create database %s; use %1$s; create table item (id int); set binlog_format = STATEMENT; insert into item values (1); drop database %1$s"
            .formatted(deployment.name + "_other"));

    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void ddlIsRecognisedInAnyCharacterSetOfItsSession() throws IOException {
    deployment
        .create(
            "create table `größe` (id int primary key); create table `表` (id int primary key);"
                + DeploymentFixture.ITEMS,
            DeploymentFixture.ITEM_CACHE
                + "\n"
                + "latin1: {table: größe, max-staleness: 10m}\n"
                + "sjis: {table: 表, max-staleness: 10m}")
        .start();
    List<Long> untouched = deployment.generations("item");

    for (List<String> each :
        List.of(List.of("latin1", "ISO-8859-1", "größe"), List.of("sjis", "Shift_JIS", "表"))) {
      executeAndAwaitCaughtUp("insert into `" + each.get(2) + "` values (1)");
      FreshCache<Integer, JsonNode> cache = deployment.cache(each.get(0), Integer.class);
      assertThat(Reads.awaitRedisHit(cache, 1)).isPresent();
      Path script = SharedServers.SANDBOX.newFolder("script").resolve("truncate.sql");
      Files.writeString(script, "truncate `" + each.get(2) + "`;", Charset.forName(each.get(1)));

      String shell =
          deployment.server().shellCommand(deployment.name).replace("utf8mb4", each.get(0));
      SharedServers.SANDBOX.run("sh", "-c", shell + " < " + script).awaitSuccess();
      deployment.awaitCaughtUp();

      assertThat(cache.get(1)).isEmpty();
      // The engine's own times would tell later, so ask what the cause was.
      assertThat(deployment.lastFlush()).endsWith("was altered");
    }
    assertThat(deployment.generations("item")).isEqualTo(untouched);
  }

  @Test
  void noSecretReachesKafka_andHousekeepingFlushesNothing() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    long flushes = deployment.flushes();

    executeAndAwaitCaughtUp(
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
            .formatted(deployment.name + "_account")
            .replace(
                "/*M! password */ ('hunter2')",
                engine == DatabaseEngine.MYSQL ? "'hunter2'" : "password('hunter2')"));

    assertThat(KafkaRecords.asText(deployment))
        .contains("item:")
        .doesNotContain("hunter2", deployment.name + "_account");
    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void aRestoreThatBypassesTheBinlogIsNoticed_alsoWhileFreshetIsStopped() {
    deployment
        .create(
            DeploymentFixture.ITEMS + "create table other (id int primary key)",
            DeploymentFixture.ITEM_CACHE + "\nother: {table: other}")
        .start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    List<Long> untouched = deployment.generations("other");

    awaitTheNextSecond();
    Reads.awaitRedisHit(items, 1);
    deployment.stop();
    deployment.sql(RESTORE.formatted("stopped"));
    deployment.start().awaitCaughtUp();
    assertThat(Reads.name(items, 1)).isEqualTo("stopped");

    awaitTheNextSecond();
    Reads.awaitRedisHit(items, 1);
    deployment.sql(RESTORE.formatted("running"));
    await().until(() -> Reads.name(items, 1), "running"::equals);
    assertThat(deployment.generations("other")).isEqualTo(untouched);
  }

  @Test
  void anUnloggedWriteToAQuietTableIsNoticed() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    awaitTheNextSecond();
    Reads.awaitRedisHit(items, 1);

    deployment.sql("set sql_log_bin = 0; update item set name = 'first'");
    await().until(() -> Reads.name(items, 1), "first"::equals);
    assertThat(deployment.lastFlush()).contains("outside the binlog");

    // The table's time may well stay the same for this one.
    deployment.sql("set sql_log_bin = 0; update item set name = 'second'");
    await().until(() -> Reads.name(items, 1), "second"::equals);
  }

  @Test
  void anUpsertThatChangesNothingFlushesNothing_ifUpdateTimesAreNotWatched() {
    deployment
        .ignoringUpdateTimes()
        .create(
            "create table item (id int primary key, name varchar(9) unique); insert into item"
                + " values (1, 'old'); create table other (id int primary key)",
            DeploymentFixture.ITEM_CACHE + "\nother: {table: other}");
    List<Long> untouched = deployment.start().generations("item");
    List<Long> restored = deployment.generations("other");
    awaitTheNextSecond();

    deployment.sql(
        "insert ignore into item values (2, 'old'); set sql_log_bin = 0; drop table other; create"
            + " table other (id int primary key)");
    await()
        .until(
            () ->
                deployment.anyMarkLists("other")
                    && !deployment.generations("other").equals(restored));
    deployment.awaitCaughtUp();

    assertThat(deployment.generations("item")).isEqualTo(untouched);
  }

  @Test
  void redefiningAViewOrFunctionFlushes_andItsNewTablesAreChecked() {
    deployment
        .create(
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
    FreshCache<Integer, JsonNode> viewed = deployment.cache("viewed", Integer.class);
    FreshCache<Integer, JsonNode> called = deployment.cache("called", Integer.class);
    List<Long> untouched = deployment.generations("item");
    String view = "create or replace view inner_view as select id, %s name from item";
    String function =
        "drop function inner_label; create function inner_label(n text) returns text deterministic"
            + " return %s";

    Reads.awaitRedisHit(viewed, 1);
    executeAndAwaitCaughtUp("create view unrelated as select name from item");
    Reads.assertHit(viewed, 1);
    executeAndAwaitCaughtUp(view.formatted("upper(name)"));
    assertThat(Reads.names(viewed, 1)).containsExactly("OLD");

    Reads.awaitRedisHit(called, 1);
    executeAndAwaitCaughtUp(function.formatted("reverse(n)"));
    assertThat(Reads.names(called, 1)).containsExactly("dlo");

    // The catalog shows nothing of a change that is undone before Freshet is back.
    deployment.stop();
    deployment.sql(view.formatted("'passing'"));
    Reads.awaitRedisHit(viewed, 2);
    deployment.sql(view.formatted("upper(name)"));
    deployment.start().awaitCaughtUp();
    assertThat(Reads.names(viewed, 2)).containsExactly("TWO");

    deployment.sql(view.formatted("(select max(name) from secret)"));
    deployment.sql(function.formatted("(select max(name) from secret)"));
    await().until(() -> !deployment.anyMarkLists("viewed") && !deployment.anyMarkLists("called"));
    assertThat(deployment.run("check").out()).contains(".secret, which depends-on lacks");
    assertThat(deployment.generations("item")).isEqualTo(untouched);
  }

  /** The server keeps a table's times in whole seconds. */
  private void awaitTheNextSecond() {
    List<String> now = deployment.database().column("select unix_timestamp()");
    await().until(() -> !deployment.database().column("select unix_timestamp()").equals(now));
  }
}
