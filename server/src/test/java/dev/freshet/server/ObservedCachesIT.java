package dev.freshet.server;

import static dev.freshet.server.ObservedReads.CLINIC;
import static dev.freshet.server.ObservedReads.OWNER;
import static dev.freshet.server.ObservedReads.PETS;
import static dev.freshet.server.ObservedReads.assertKeptFresh;
import static dev.freshet.server.ObservedReads.change;
import static dev.freshet.server.ObservedReads.load;
import static dev.freshet.server.ObservedReads.open;
import static dev.freshet.server.ObservedReads.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.LoadRecording;
import dev.freshet.client.LoadReport;
import dev.freshet.client.Source;
import dev.freshet.sandbox.DatabaseEngine;
import java.sql.Connection;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Caches that declare nothing. The bound is long, so only the pipeline can make a read right. */
class ObservedCachesIT {
  private static final String PAGE = "page: {max-staleness: 10m, near: off}";

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  @ParameterizedTest
  @EnumSource
  void aChangeInvalidatesOnlyTheEntriesThatReadItsRow(DatabaseEngine engine) {
    deployment.on(engine).create(CLINIC, PAGE).logOldValues("pets");
    deployment.start().awaitWatched("owners", "pets");
    FreshCache<Integer, String> pages = open(deployment, "page", OWNER, PETS);

    LoadReport report = load(deployment.client(), pages, 1);
    assertThat(report.isVouched()).as("%s", report).isTrue();
    assertThat(report.tablesByRow())
        .containsExactly("" + deployment.table("owners"), "" + deployment.table("pets"));
    assertThat(pages.getAll(List.of(2, 3))).isEqualTo(Map.of(2, "bob tom", 3, ""));

    change(deployment, "insert into pets values (3, 1, 'kit')");
    assertThat(pages.get(1)).contains("ann rex kit");
    assertKeptFresh(pages, 2);

    change(deployment, "update pets set owner_id = 2 where id = 3");
    assertThat(pages.getAll(List.of(1, 2))).isEqualTo(Map.of(1, "ann rex", 2, "bob tom kit"));
    assertKeptFresh(pages, 3);

    change(deployment, "insert into owners values (3, 'cy', 'bern'); truncate table pets");
    assertThat(pages.getAll(List.of(1, 3))).isEqualTo(Map.of(1, "ann", 3, "cy"));
  }

  @ParameterizedTest
  @EnumSource
  void anyNameIsACache_andTablesAndViewsMayComeAndChangeLater(DatabaseEngine engine) {
    deployment.on(engine).create(CLINIC, PAGE).start().awaitWatched("owners");
    FreshCache<Integer, String> unnamed = open(deployment, "not-in-the-file", OWNER);
    unnamed.get(1);
    deployment.sql(
        "create table vets (id int primary key, name varchar(30), town varchar(30)); insert into"
            + " vets values (1, 'eve', 'graz'); create view staff as select id, name from vets");
    deployment.awaitWatched("vets");
    FreshCache<Integer, String> staff =
        open(deployment, "page", "select name from staff where id = ?");

    assertThat(load(deployment.client(), staff, 1).isVouched()).isTrue();
    assertKeptFresh(staff, 1);
    change(deployment, "update vets set name = 'eva'");
    assertThat(staff.get(1)).contains("eva");
    change(deployment, "drop view staff; create view staff as select id, town as name from vets");
    assertThat(staff.get(1)).contains("graz");
    assertKeptFresh(unnamed, 1);
  }

  @ParameterizedTest
  @EnumSource
  void aViewsStringsStayInTheDatabase_andNarrowNothing(DatabaseEngine engine) {
    deployment
        .on(engine)
        .create(
            CLINIC + "create view chosen as select city from owners where name = 'classified'",
            PAGE)
        .start()
        .awaitWatched("owners");
    FreshCache<Integer, String> pages = open(deployment, "page", "select city from chosen");
    assertThat(deployment.catalog().find(deployment.table("chosen")).orElseThrow().definition())
        .contains("owners")
        .doesNotContain("classified");
    assertThat(load(deployment.client(), pages, 1).isVouched()).isTrue();

    change(deployment, "insert into owners values (3, 'classified', 'bern')");

    assertThat(pages.get(1)).contains("bern");
  }

  @Test
  void aTableThatComesToShadowAnotherInvalidatesWhatWasReadFromThatOne() {
    deployment.create(CLINIC + "create schema own", PAGE).start().awaitWatched("owners");
    DataSource pool =
        deployment.database().withDriverOptions("currentSchema=own,public").dataSource();
    FreshCache<Integer, String> pages =
        open(deployment.client(), pool, "page", Integer.class, OWNER);
    assertThat(load(deployment.client(), pages, 1).tables()).containsExactly("public.owners");

    change(deployment, "create table own.owners as select 1 as id, 'other' as name");

    assertThat(pages.get(1)).contains("other");

    change(deployment, "drop table own.owners");
    assertThat(pages.get(1)).contains("ann");

    // The catalog is as it was at the load, but a load may have read the table before any beat
    // showed it.
    change(deployment, "create table own.owners (id int)");
    change(deployment, "drop table own.owners");
    assertThat(pages.read(1).source()).isEqualTo(Source.LOADER);
  }

  @Test
  void applicationsShareEntriesOnlyIfTheirSessionsFindTheSameTables() {
    deployment
        .create(
            CLINIC
                + "create schema acme; create table acme.owners (id int primary key, name text);"
                + " insert into acme.owners values (1, 'acme')",
            PAGE)
        .start()
        .awaitWatched("owners", "acme.owners");
    open(deployment, "page", OWNER).get(1);

    FreshCache<Integer, String> alike =
        open(newClient(), deployment.pool(), "page", Integer.class, OWNER);
    assertThat(alike.read(1).source()).isEqualTo(Source.REDIS);
    FreshCache<Integer, String> tenant =
        open(
            newClient(),
            deployment.database().withDriverOptions("currentSchema=acme").dataSource(),
            "page",
            Integer.class,
            OWNER);
    assertThat(tenant.get(1)).contains("acme");
    assertThat(alike.get(1)).contains("ann");
  }

  @ParameterizedTest
  @EnumSource
  void inASnapshotAKeyCostsOneMoreLoadInItsLife(DatabaseEngine engine) {
    deployment
        .on(engine)
        .create(CLINIC, "page: {max-staleness: 700ms}")
        .start()
        .awaitWatched("owners", "pets");
    DataSource observed = deployment.client().observe(deployment.pool());
    FreshCache<Integer, String> pages =
        deployment
            .client()
            .cache("page", Integer.class, Codec.string())
            .loadWith(
                id -> {
                  try (Connection connection = observed.getConnection()) {
                    connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                    connection.setAutoCommit(false);
                    return run(connection, id, OWNER, PETS);
                  }
                });

    try (LoadRecording loads = deployment.client().recordLoads()) {
      pages.get(1);
      assertThat(loads.last().unvouchedReasons()).containsExactly("late_stamp");
      await().until(() -> pages.read(1).source() == Source.LOADER);
      assertThat(loads.last().isVouched()).isTrue();

      change(deployment, "insert into pets values (3, 1, 'kit')");
      assertThat(pages.get(1)).contains("ann rex kit");
      assertThat(loads.last().isVouched()).isTrue();
    }
  }

  @Test
  void theNearCacheKeepsAnEntryUntilAStampAFlushOrTheCatalogEndsIt() {
    deployment.onCluster();
    deployment
        .create(CLINIC, "page: {max-staleness: 10m, near: all}")
        .start()
        .awaitWatched("owners", "pets");
    FreshCache<Integer, String> pages = open(deployment, "page", OWNER, PETS);
    FreshCache<Integer, String> elsewhere =
        open(newClient(), deployment.pool(), "page", Integer.class, OWNER, PETS);
    Reads.awaitNearHit(pages, 1);
    Reads.awaitNearHit(pages, 2);

    change(deployment, "insert into pets values (3, 1, 'kit')");
    assertThat(pages.get(1)).contains("ann rex kit");
    assertThat(pages.read(2).source()).isEqualTo(Source.NEAR);
    assertKeptFresh(pages, 2);

    // The log does not show the pet's old owner, so this invalidates the column as a whole.
    Reads.awaitNearHit(pages, 1);
    change(deployment, "update pets set owner_id = 2 where id = 3");
    assertThat(pages.get(1)).contains("ann rex");

    Reads.awaitNearHit(pages, 1);
    elsewhere.invalidateAll();
    deployment.awaitCaughtUp();
    assertThat(pages.read(1).source()).isEqualTo(Source.LOADER);

    Reads.awaitNearHit(pages, 1);
    change(deployment, "alter table owners alter name type text using upper(name)");
    assertThat(pages.get(1)).contains("ANN rex");
  }

  @Test
  void aHotKeyIsSpread_andItsCopiesEndWithItsStamps() {
    deployment.onCluster();
    deployment.create(CLINIC, PAGE).start().awaitWatched("owners");
    FreshCache<Integer, String> pages = open(deployment, "page", OWNER);
    assertThat(deployment.run("hot-keys", "pin", "page", "1").status()).isZero();
    Reads.awaitReadFrom(Source.COPY, pages, 1);

    change(deployment, "update owners set name = 'amy' where id = 1");

    assertThat(IntStream.range(0, 30).mapToObj(read -> pages.get(1).orElseThrow()))
        .containsOnly("amy");
    assertThat(Reads.awaitReadFrom(Source.COPY, pages, 1).value()).contains("amy");
  }

  @Test
  void aBulkLoadALargeValueAndAnEarlyRefreshKeepTheirStamps() {
    deployment
        .create(CLINIC, PAGE + "\neager: {max-staleness: 10m, near: off, beta: 999, ttl: 1s}")
        .start()
        .awaitWatched("owners");
    DataSource observed = deployment.client().observe(deployment.pool());
    byte[] noise = new byte[1 << 20];
    new Random(1).nextBytes(noise);
    String large = Base64.getEncoder().encodeToString(noise);
    FreshCache<Integer, String> bulk =
        deployment
            .client()
            .cache("page", Integer.class, Codec.string())
            .loadAllWith(
                ids -> {
                  Map<Integer, String> values = new HashMap<>();
                  for (int id : ids) {
                    values.put(id, run(observed, id, OWNER) + large);
                  }
                  return values;
                });
    bulk.getAll(List.of(1, 2));
    assertKeptFresh(bulk, 1);
    change(deployment, "update owners set name = 'bo' where id = 2");
    assertThat(bulk.getAll(List.of(1, 2)).get(2).equals("bo" + large)).isTrue();

    FreshCache<Integer, String> eager = open(deployment, "eager", OWNER);
    try (LoadRecording loads = deployment.client().recordLoads()) {
      await().until(() -> eager.read(1).source() == Source.REDIS && loads.reports().size() > 1);
      assertThat(loads.reports())
          .allMatch(load -> load.isVouched() && load.tablesByRow().size() == 1);
    }
  }

  @Test
  void aKeyMayBeAnyValueWithAStableText() {
    record Search(String name, Integer page) {}
    deployment.create(CLINIC, PAGE).start().awaitWatched("owners");
    DataSource observed = deployment.client().observe(deployment.pool());
    FreshCache<Search, String> searches =
        deployment
            .client()
            .cache("page", Search.class, Codec.string())
            .loadWith(search -> search + run(observed, 1, OWNER));
    List<Search> keys =
        List.of(new Search(null, 1), new Search("null", 1), new Search("a".repeat(5_000), null));

    searches.getAll(keys);

    assertThat(keys)
        .allSatisfy(
            key -> {
              assertThat(searches.read(key).source()).isEqualTo(Source.REDIS);
              assertThat(searches.get(key)).contains(key + "ann");
            });
  }

  @Test
  void noValueReachesTheNameOfAStamp() {
    deployment.create(CLINIC, PAGE).start().awaitWatched("owners");
    FreshCache<Integer, String> pages =
        open(deployment, "page", "select id from owners where name = 'classified'");
    assertThat(load(deployment.client(), pages, 1).toString())
        .contains("by row")
        .doesNotContain("classified");
    assertThat(SharedServers.REDIS.get().call("KEYS", deployment.name + ":*"))
        .contains("@stamp")
        .doesNotContain("classified");

    change(deployment, "update owners set name = 'classified' where id = 2");

    assertThat(pages.get(1)).contains("2");
  }

  private Freshet newClient() {
    return deployment.closeAfterTest(Freshet.connect(deployment.settingsFile()));
  }
}
