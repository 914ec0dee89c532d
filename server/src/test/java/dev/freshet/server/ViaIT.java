package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Source;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.sandbox.TrafficGenerator;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Lists that show albums' titles, two joins away: list, entry, track, album. */
class ViaIT {
  private static final String SCHEMA =
      """
      create table album (id int primary key, title text, notes text, rating float8);
      create table track (id int primary key, album_id int);
      create table entry (list_id int, track_id int, primary key (list_id, track_id));
      create table bystander (id int primary key);
      alter table album replica identity full;
      insert into album values (1, 'old'), (2, 'other');
      insert into track values (1, 1), (2, 1), (3, 2);
      insert into entry values (1, 1), (2, 2), (3, 3);
      """;

  private static final String CACHES =
      """
      bystander: {table: bystander}
      list:
        query: >
          select title as name from entry e join track t on t.id = e.track_id
          join album a on a.id = t.album_id where list_id = :list_id
        key: [list_id]
        max-staleness: 10m
        depends-on:
          - {table: entry, key: [list_id]}
          - {table: track, via: "select list_id from entry where track_id = :id"}
          - table: album
            via: select list_id from entry join track t on t.id = track_id where album_id = :id
            columns: [title, notes, rating]
            max-keys: 2
      """;

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private FreshCache<Integer, JsonNode> lists;
  private List<Long> generations;

  @BeforeEach
  void cacheEveryList() {
    deployment.create(SCHEMA, CACHES).start();
    lists = deployment.cache("list", Integer.class);
    List.of(1, 2, 3).forEach(id -> Reads.awaitRedisHit(lists, id));
    generations = deployment.generations("list");
  }

  /** Held commits let the log be read up to just before the removal of the links. */
  @Test
  void noMarkPassesAChangeWhoseLinksALaterCommitHasRemoved() {
    HeldCommit first = HeldCommit.of(deployment, "insert into bystander values (1)");
    deployment.sql("update album set title = 'new' where id = 1");
    Instant renamed = Instant.now();
    await()
        .until(
            () ->
                Instant.now()
                    .isAfter(renamed.plus(DeploymentSettings.BEAT_INTERVAL.multipliedBy(5))));
    HeldCommit second = HeldCommit.of(deployment, "insert into bystander values (2)");
    deployment.sql("update track set album_id = 2 where id = 1");
    deployment.sql("update entry set track_id = 3 where list_id = 1");

    first.release();
    await().until(() -> Reads.names(lists, 2).equals(List.of("new")));
    await()
        .during(Duration.ofSeconds(1))
        .atMost(Duration.ofSeconds(20))
        .untilAsserted(
            () -> assertThat(deployment.marks().get(0).time().orElseThrow()).isBefore(renamed));
    assertThat(Reads.names(lists, 1)).containsExactly("old");

    second.release();
    deployment.awaitCaughtUp();
    assertThat(Reads.names(lists, 1)).containsExactly("other");
    Reads.assertHit(lists, 3);
    assertThat(deployment.generations("list")).isEqualTo(generations);
  }

  @Test
  void marksMoveWhileChangesNeverPauseAndNothingIsLeftStale() {
    Random random = new Random(1);
    List<String> changes =
        List.of(
            "update album set title = md5(random()::text) where id = 1 + %d %% 2",
            "update track set album_id = 3 - album_id where id = 1 + %d %% 2",
            "update entry set track_id = 3 - track_id where list_id = 1 + %d %% 2");
    deployment.sql("delete from entry where list_id = 3");
    try (TrafficGenerator writes =
            new TrafficGenerator(
                100,
                List.of(deployment),
                own -> own.sql(changes.get(random.nextInt(3)).formatted(random.nextInt(2))));
        TrafficGenerator reads = new TrafficGenerator(200, List.of(1, 2), lists::get)) {
      writes.awaitMore(100);
      deployment.awaitCaughtUp();
    }
    deployment.awaitCaughtUp();

    for (int id : List.of(1, 2)) {
      assertThat(Reads.names(lists, id))
          .isEqualTo(
              deployment
                  .database()
                  .column(
                      "select title from entry join track t on t.id = track_id join album a on a.id"
                          + " = album_id where list_id = "
                          + id));
    }
    assertThat(deployment.generations("list")).isEqualTo(generations);
  }

  @Test
  void tooManyKeysOrAFailingQueryFlush() throws SQLException {
    deployment.sql(
        "update track set album_id = 1 where id = 3; update album set title = 'new' where id = 1");
    deployment.awaitCaughtUp();
    assertThat(deployment.lastFlush()).contains("album changed", "more than max-keys (2)");
    assertThat(Reads.awaitRedisHit(lists, 3).orElseThrow().toString()).contains("new");

    try (Connection migration = deployment.database().connect();
        Statement statement = migration.createStatement()) {
      statement.execute("begin; lock table entry");
      deployment.sql("update album set title = 'newer' where id = 1");
      deployment.awaitCaughtUp();
    }
    assertThat(deployment.lastFlush()).contains("failed with SQLSTATE 55P03");
    assertThat(Reads.names(lists, 3)).containsExactly("newer");
  }

  @Test
  void anUpdateThatKeepsEveryListedColumnIsIgnored() {
    deployment.sql(
        "update album set rating = 0.1, notes = (select string_agg(md5(n::text), '') from"
            + " generate_series(1, 1000) n) where id = 1");
    deployment.awaitCaughtUp();
    assertThat(lists.read(1).source()).isEqualTo(Source.LOADER);

    deployment.sql("update album set title = title, rating = rating");
    deployment.awaitCaughtUp();
    Reads.assertHit(lists, 1);

    deployment.sql("update album set notes = notes || '.' where id = 1");
    deployment.awaitCaughtUp();
    assertThat(lists.read(1).source()).isEqualTo(Source.LOADER);
  }
}
