package dev.freshet.server;

import static dev.freshet.server.ObservedReads.CLINIC;
import static dev.freshet.server.ObservedReads.OWNER;
import static dev.freshet.server.ObservedReads.PETS;
import static dev.freshet.server.ObservedReads.assertKeptFresh;
import static dev.freshet.server.ObservedReads.load;
import static dev.freshet.server.ObservedReads.open;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.FreshCache;
import dev.freshet.client.LoadReport;
import dev.freshet.sandbox.DatabaseEngine;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A {@code depends-on} that is wrong costs hits, and never correctness. */
class WrongDeclarationsIT {
  private static final String CACHES =
      """
      right: &by-id {key: [id], depends-on: [{table: owners, key: [id]}], max-staleness: 700ms}
      forgotten-table: *by-id
      added-join: *by-id
      wrong-column: {key: [id], depends-on: [{table: pets, key: [id]}], max-staleness: 700ms}
      prefix: {key: [name], depends-on: [{table: owners, key: [name]}], max-staleness: 700ms}
      """;

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private record Mistake(
      String cache, Object key, String table, String expected, List<String> queries) {}

  private static final List<Mistake> MISTAKES =
      List.of(
          new Mistake("forgotten-table", 1, "pets", "ann rex kit", List.of(OWNER, PETS)),
          new Mistake(
              "added-join",
              1,
              "pets",
              "rex kit",
              List.of(
                  "select p.name from owners o join pets p on p.owner_id = o.id where o.id = ?"
                      + " order by p.id")),
          new Mistake("wrong-column", 1, "pets", "rex kit", List.of(PETS)),
          new Mistake(
              "prefix",
              "a",
              "owners",
              "amy ann",
              List.of("select name from owners where name like concat(?, '%') order by name")));

  @ParameterizedTest
  @CsvSource({"POSTGRESQL, true", "POSTGRESQL, false", "MYSQL, true", "MARIADB, false"})
  void eachMistakeIsReportedWithItsTable_andNothingIsServedPastTheBound(
      DatabaseEngine engine, boolean watches) {
    (watches ? deployment.watching("all") : deployment)
        .on(engine)
        .create(CLINIC, CACHES)
        .logOldValues("owners");
    deployment.start().awaitCaughtUp();
    if (watches) {
      deployment.awaitWatched("owners", "pets");
    }
    FreshCache<Integer, String> right = open(deployment, "right", OWNER);
    LoadReport ofRight = load(deployment.client(), right, 2);
    assertThat(ofRight.isVouched() && ofRight.misdeclaredTables().isEmpty())
        .as("%s", ofRight)
        .isTrue();
    Map<Mistake, FreshCache<Object, String>> caches = new LinkedHashMap<>();
    for (Mistake mistake : MISTAKES) {
      FreshCache<Object, String> cache =
          open(
              deployment.client(),
              deployment.pool(),
              mistake.cache(),
              Object.class,
              mistake.queries().toArray(String[]::new));
      caches.put(mistake, cache);
      LoadReport report = load(deployment.client(), cache, mistake.key());
      assertThat(report.misdeclaredTables())
          .as("%s", report)
          .containsExactly("" + deployment.table(mistake.table()));
      assertThat(report.isVouched()).as("%s", report).isEqualTo(watches);
    }

    deployment.sql(
        "insert into pets values (3, 1, 'kit'); insert into owners values (3, 'amy', 'bern')");
    Instant pastTheBound = Instant.now().plusMillis(700);
    await().until(() -> Instant.now().isAfter(pastTheBound));

    caches.forEach(
        (mistake, cache) ->
            assertThat(cache.get(mistake.key())).as(mistake.cache()).contains(mistake.expected()));
  }

  @Test
  void aRightDeclarationTakesNoStamp() {
    deployment
        .watching("all")
        .create(
            CLINIC,
            "right: {key: [id], depends-on: [{table: owners, key: [id]}], max-staleness: 10m}")
        .start()
        .awaitWatched("owners");
    FreshCache<Integer, String> right = open(deployment, "right", OWNER);

    right.get(1);

    assertKeptFresh(right, 1);
    assertThat(SharedServers.REDIS.get().call("KEYS", deployment.name + ":@stamp*")).isEmpty();
  }
}
