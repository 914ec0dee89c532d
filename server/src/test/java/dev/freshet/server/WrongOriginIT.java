package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Read;
import dev.freshet.client.SettingsException;
import dev.freshet.client.Source;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.DatabaseServer;
import dev.freshet.sandbox.PostgresServer;
import dev.freshet.warmer.Warmer;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Rule 9: rows from anywhere but the captured tables reach no other reader. */
class WrongOriginIT {
  private static final String WRONG_ITEMS = DeploymentFixture.ITEMS.replace("old", "wrong");

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private record Reader(Freshet client, FreshCache<Integer, String> cache) {
    String get() {
      return cache.get(1).orElseThrow();
    }
  }

  @ParameterizedTest
  @EnumSource
  void anotherDatabaseOnTheSameServerIsKeptApartUntilItIsMended(DatabaseEngine engine) {
    deployment
        .on(engine)
        .create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE + "\n" + query("all", "item"))
        .start();
    Database copy = copyOn(deployment.server());
    AtomicReference<Database> target = new AtomicReference<>(copy);

    assertKeptApart("all", copy.dataSource());
    Reader mended = assertKeptApart("item", connecting(() -> target.get().connect()));

    target.set(deployment.database());
    assertThat(mended.get()).contains("old");
    assertThat(mended.cache().read(1).source()).isEqualTo(Source.REDIS);
    assertThat(mended.client().problems()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void aDatabaseOfTheSameNameOnAnotherServerIsKeptApart(DatabaseEngine engine) {
    deployment.on(engine).create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    DatabaseServer other = SharedServers.SANDBOX.database(engine);
    deployment.closeAfterTest((AutoCloseable) other::crash);
    Database copy = other.createDatabase(deployment.name);
    copy.execute(WRONG_ITEMS);

    assertKeptApart("item", copy.dataSource());
  }

  @Test
  void aPromotedPhysicalCopyIsKeptApartAndThenTheOldPrimaryIs() {
    PostgresServer primary = SharedServers.SANDBOX.postgres();
    deployment.closeAfterTest((AutoCloseable) primary::crash);
    deployment.on(primary).create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    PostgresServer promoted = primary.replica();
    Database copy = promoted.database(deployment.name);
    copy.execute("select pg_promote()");
    copy.execute("update item set name = 'wrong' where id = 1");

    assertKeptApart("item", copy.dataSource());

    deployment.stop();
    deployment.sql("update item set name = 'wrong' where id = 1");
    deployment.moveTo(promoted);
    deployment.sql("update item set name = 'old' where id = 1");
    deployment.start().awaitCaughtUp();
    assertKeptApart("item", primary.database(deployment.name).dataSource());
  }

  @Test
  void aSearchPathThatFindsAnotherOverloadOperatorOrTypeIsKeptApart() {
    deployment
        .create(
            DeploymentFixture.ITEMS
                + """
                create function label(anyelement) returns text language sql as 'select $1::text';
                create domain short as text;
                create schema a;
                create function a.label(text) returns text language sql as $$select 'wrong'$$;
                create function a.wrong(text, int) returns text language sql as $$select 'wrong'$$;
                create operator a.|| (leftarg = text, rightarg = int, function = a.wrong);
                create schema b; create domain b.short as varchar(5)
                """,
            query("overload", "(select id, label(name) as name from item) item")
                + query("operator", "(select id, left(name || 1, -1) as name from item) item")
                + query("type", "(select id, name::short from item) item"))
        .start();

    assertKeptApart("overload", after("set search_path = public, a"));
    for (Map.Entry<String, String> each :
        Map.of("operator", "public, a", "type", "b, public").entrySet()) {
      Freshet client = deployment.closeAfterTest(Freshet.connect(deployment.settingsFile()));
      client
          .cache(each.getKey(), Integer.class, Codec.string())
          .loadFrom(after("set search_path = " + each.getValue()))
          .get(1);
      assertThat(client.problems()).as(each.getKey()).isNotEmpty();
      assertVouched(open(each.getKey(), after("set search_path = public")));
    }
  }

  @Test
  void aSearchPathThatGivesANameAnotherMeaningIsKeptApart() {
    deployment
        .create(
            DeploymentFixture.ITEMS
                + """
                create schema a; create table a.item as select 1 id, 'wrong' as name;
                create view shown as table item;
                create function named() returns setof item language plpgsql stable
                  as 'begin return query select id, name from item; end';
                create schema b; create view b.shown as table a.item;
                create function b.named() returns setof a.item language sql as 'table a.item'
                """,
            query("plain", "item")
                + query("view", "shown")
                + query("function", "named()")
                + query("body", "public.named()"))
        .start();

    assertKeptApart("plain", after("set search_path = a, public"));
    assertKeptApart("view", after("set search_path = b, public"));
    assertKeptApart("function", after("set search_path = b, public"));
    assertKeptApart("body", after("set search_path = a, public"));
  }

  @ParameterizedTest
  @EnumSource
  void aTemporaryTableIsKeptApart(DatabaseEngine engine) {
    deployment
        .on(engine)
        .create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE + "\n" + query("all", "item"))
        .start();
    DataSource hidden = after("create temporary table item as select 1 as id, 'wrong' as name");

    assertKeptApart("all", hidden);
    if (engine != DatabaseEngine.POSTGRESQL) {
      assertKeptApart("item", hidden);
    }
  }

  @Test
  void rowsThatAPolicyHidesFromOneRoleAreNotHiddenFromOthers() {
    String role = deployment.name + "_blind";
    deployment.create(
        DeploymentFixture.ITEMS
            + "create role %s; grant select on item to %1$s; alter table item enable row level security"
                .formatted(role),
        DeploymentFixture.ITEM_CACHE);
    Reader blind = open("item", after("set role " + role));

    assertThat(blind.cache().get(1)).isEmpty();

    assertThat(open("item", deployment.pool()).cache().get(1)).isPresent();
    assertThat(blind.cache().get(1)).isEmpty();
    assertThat(blind.client().problems()).anyMatch(problem -> problem.contains("row-level"));
  }

  @Test
  void aViewThatDependsOnTheRoleIsSharedOnlyWithinARole() {
    String role = deployment.name + "_other";
    deployment
        .create(
            DeploymentFixture.ITEMS
                + """
                create view mine as select id, current_user::text as name from item;
                create role %s; grant select on mine to %1$s
                """
                    .formatted(role),
            query("mine", "mine"))
        .start();

    assertThat(open("mine", after("set role " + role)).get()).contains(role);

    assertThat(open("mine", deployment.pool()).get()).contains(PostgresServer.USER);
  }

  @ParameterizedTest
  @EnumSource
  void aQueryThatReadsASessionVariableIsNotShared(DatabaseEngine engine) {
    boolean postgres = engine == DatabaseEngine.POSTGRESQL;
    String variable = postgres ? "current_setting(''app.tenant'', true)" : "cast(@tenant as char)";
    String set = postgres ? "set app.tenant = " : "set @tenant = ";
    deployment
        .on(engine)
        .create(
            DeploymentFixture.ITEMS,
            query("mine", "(select id, " + variable + " as name from item) own"))
        .start();

    assertThat(open("mine", after(set + "'first'")).get()).contains("first");

    assertThat(open("mine", after(set + "'second'")).get()).contains("second");
  }

  @ParameterizedTest
  @EnumSource
  void beforeAnyMarkOnlyReadersOfOneDatabaseShareAnEntry(DatabaseEngine engine) {
    deployment
        .on(engine)
        .create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE.replace("}", ", near: all}"));
    Reader wrong = open("item", copyOn(deployment.server()).dataSource());
    await().until(() -> wrong.cache().read(1).source() == Source.NEAR);

    assertThat(open(wrong.client(), "item", deployment.pool()).get()).contains("old");

    Read<String> shared = open("item", deployment.pool()).cache().read(1);
    assertThat(shared.value().orElseThrow()).contains("old");
    assertThat(shared.source()).isEqualTo(Source.REDIS);
  }

  @Test
  void aFilterIsNotBuiltFromACopy() throws InterruptedException {
    deployment
        .create(
            DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE.replace("}", ", bloom: true}"))
        .start();
    Database copy = copyOn(deployment.server());
    copy.execute("delete from item where id = 2");
    Reader wrong = open("item", copy.dataSource());
    CountDownLatch scans = new CountDownLatch(2);
    DataSource counted =
        connecting(
            () -> {
              scans.countDown();
              return copy.connect();
            });

    try (Warmer warmer = new Warmer().add(wrong.cache(), counted).start()) {
      scans.await();
      assertThat(warmer.warm(wrong.cache(), progress -> {}).loaded()).isZero();
    }

    assertThat(SharedServers.REDIS.get().call("KEYS", deployment.name + "::filter:*")).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void connectionsThatReachTheCapturedTablesAnotherWayAreVouchedFor(DatabaseEngine engine) {
    boolean postgres = engine == DatabaseEngine.POSTGRESQL;
    String table = (postgres ? "public" : deployment.name) + ".item";
    deployment
        .on(engine)
        .create(
            DeploymentFixture.ITEMS + (postgres ? "create schema a; create table a.item ()" : ""),
            DeploymentFixture.ITEM_CACHE
                + "\n"
                + query("plain", "item")
                + query("qualified", table + " item"))
        .start();
    String elsewhere = postgres ? "set search_path = a" : "use mysql";
    String extra = postgres ? "set search_path = none, public, a" : "do 1";

    assertVouched(open("qualified", after(elsewhere)));
    assertVouched(open("plain", after(extra, "create temporary table other (id int)")));
    assertVouched(open("item", after(extra)));
  }

  @Test
  void aTableWithoutASchemaIsRefusedIfTheSearchPathFindsAnother() {
    deployment
        .create(
            DeploymentFixture.ITEMS + "create schema a; create table a.item ()",
            DeploymentFixture.ITEM_CACHE + "\nqualified: {table: public.item}")
        .start();
    assertVouched(open("item", deployment.database().dataSource()));

    assertThatThrownBy(open("item", after("set search_path = a"))::get)
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll("public.item", "schema a");
    assertVouched(open("qualified", after("set search_path = a")));
    assertVouched(open("item", after("create temporary table item ()")));
  }

  @Test
  void afterACleanRestartLoadsAreSharedAndThenVouchedForWithoutAFlush() {
    PostgresServer own = SharedServers.SANDBOX.postgres();
    deployment.on(own).create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    DataSource source = deployment.database().dataSource();
    Reader reader = open("item", source);
    deployment.awaitCaughtUp();
    var generations = deployment.generations("item");
    deployment.stop();
    own.stop();
    own.start();

    reader.cache().get(2);
    assertThat(open("item", source).cache().read(2).source()).isEqualTo(Source.REDIS);

    deployment.start().awaitCaughtUp();
    assertVouched(reader);
    assertThat(deployment.generations("item")).isEqualTo(generations);
  }

  @ParameterizedTest
  @EnumSource
  void aKeyColumnThatIsRenamedWhileThePipelineIsDownStillLoads(DatabaseEngine engine) {
    deployment
        .on(engine)
        .create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE)
        .start()
        .stop();

    deployment.sql("alter table item rename column id to item_id");

    assertThat(open("item", deployment.pool()).get()).contains("item_id", "old");
  }

  /** The wrong reader comes first, then after a beat that proves it wrong, and then last. */
  private Reader assertKeptApart(String cache, DataSource source) {
    Reader wrong = open(cache, source);
    Reader right = open(cache, deployment.pool());

    assertThat(wrong.get()).contains("wrong");
    assertThat(right.get()).contains("old");
    assertThat(wrong.client().problems()).singleElement().asString().contains("DataSource");

    Instant seen = Instant.now();
    await().until(() -> right.cache().read(1).asOf().isAfter(seen));
    deployment.awaitCaughtUp(cache);

    assertThat(wrong.get()).contains("wrong");
    assertThat(wrong.get()).contains("wrong");
    assertThat(right.cache().read(1).source()).isEqualTo(Source.REDIS);
    assertThat(right.get()).contains("old");
    assertThat(right.client().problems()).isEmpty();
    return wrong;
  }

  private void assertVouched(Reader reader) {
    reader.get();
    Instant loaded = Instant.now();
    await().until(() -> reader.cache().read(1).asOf().isAfter(loaded));
    assertThat(reader.cache().read(1).source()).isEqualTo(Source.REDIS);
    assertThat(reader.client().problems()).isEmpty();
  }

  private Reader open(String cache, DataSource source) {
    return open(
        deployment.closeAfterTest(Freshet.connect(deployment.settingsFile())), cache, source);
  }

  private static Reader open(Freshet client, String cache, DataSource source) {
    return new Reader(client, client.cache(cache, Integer.class, Codec.string()).loadFrom(source));
  }

  private Database copyOn(DatabaseServer server) {
    Database copy = server.createDatabase(deployment.name + "_copy");
    copy.execute(WRONG_ITEMS);
    return copy;
  }

  /** Connections to the site's database, on which these statements have run. */
  private DataSource after(String... statements) {
    return connecting(
        () -> {
          Connection connection = deployment.database().connect();
          try (Statement statement = connection.createStatement()) {
            for (String each : statements) {
              statement.execute(each);
            }
          }
          return connection;
        });
  }

  private static DataSource connecting(Callable<Connection> connect) {
    return (DataSource)
        Proxy.newProxyInstance(
            DataSource.class.getClassLoader(),
            new Class<?>[] {DataSource.class},
            (self, method, arguments) -> connect.call());
  }

  private static String query(String cache, String source) {
    return """
    %s: {query: 'select name from %s where id = :id', key: [id],
      depends-on: [{table: item, key: [id]}], max-staleness: 10m}
    """
        .formatted(cache, source);
  }
}
