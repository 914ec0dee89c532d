package dev.freshet.server;

import static dev.freshet.core.watch.WatchedRelation.RelationKind.UNWATCHED;
import static dev.freshet.core.watch.WatchedRelation.RelationKind.VIEW;
import static dev.freshet.core.watch.WatchedRelation.RelationKind.WATCHED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.watch.WatchedRelation;
import dev.freshet.sandbox.DatabaseEngine;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What {@code watch} does alike on every database. */
@ParameterizedClass
@EnumSource(DatabaseEngine.class)
class WatchedTablesIT extends WatchFixture {
  @Parameter DatabaseEngine engine;

  @BeforeEach
  void chooseTheDatabase() {
    deployment.on(engine);
  }

  @Test
  void aChangeDeletesTheStampsOfItsTableAndOfItsOldAndNewValues() {
    deployment.create(
        PETS + "create table day (d date primary key, n decimal(9, 2), unique (n))", "");
    deployment.logOldValues("pet");
    deployment.start();
    long flushes = deployment.flushes();

    assertThat(columnsOf("pet"))
        .hasSize(3)
        .contains("id INTEGER ALL UNIQUE", "age INTEGER NONE NONE");
    assertDeletes("insert into pet values (2, 2, 3)", "pet", "pet.id=2", "pet.owner_id=2");
    assertDeletes(
        "update pet set owner_id = 2 where id = 1",
        "pet",
        "pet.id=1",
        "pet.owner_id=1",
        "pet.owner_id=2");
    assertDeletes(
        "update pet set id = 3, owner_id = null where id = 1",
        "pet",
        "pet.id=1",
        "pet.id=3",
        "pet.owner_id=2");
    assertDeletes("delete from pet where id = 3", "pet", "pet.id=3");
    assertDeletes(
        "insert into day values ('2024-02-29', 4.00)", "day", "day.d=2024-02-29", "day.n=4");
    assertDeletes("truncate table pet", "pet", "pet.id", "pet.owner_id");
    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void ddlAffectsOnlyItsOwnTableAndLaterTablesAndViewsArePickedUp() {
    start(PETS + "create table toy (id int primary key, pet int)");
    List<Long> generations = stampGenerations();
    WatchedRelation pet = relation("pet");
    WatchedRelation toy = relation("toy");
    PlantedStamps stamps = PlantedStamps.in(deployment);

    deployment.sql(
        "alter table toy add column owner int; create index toy_pet on toy (pet); create table"
            + " later (id int primary key, pet int)");
    deployment.awaitWatched("toy", "later");

    assertThat(stamps.deleted()).containsExactly("toy", "toy.id", "toy.pet");
    assertThat(relation("toy").state()).isNotEqualTo(toy.state());
    assertThat(relation("pet")).isEqualTo(pet);
    assertDeletes("insert into later values (1, 1)", "later", "later.id=1");
    assertDeletes("insert into toy values (1, 2, 3)", "toy", "toy.id=1", "toy.pet=2");

    deployment.sql("create view young as select id from pet where age < 2");
    assertThat(kindOf("young")).isEqualTo(VIEW);
    assertThat(relation("young").definition().replace("`", ""))
        .contains(deployment.table("pet").toString());
    assertDeletes(
        "create or replace view young as select id from pet where age < 3; create or replace view"
            + " young as select id from pet where age < 2",
        "young");

    deployment.sql("alter table later rename to renamed; drop table toy");
    deployment.awaitWatched("renamed");
    assertThat(deployment.catalog().find(deployment.table("later"))).isEmpty();
    assertThat(deployment.catalog().find(deployment.table("toy"))).isEmpty();
    assertDeletes("delete from renamed", "renamed", "renamed.id=1");
    assertThat(stampGenerations()).isEqualTo(generations);
  }

  @Test
  void aRestartFlushesOnlyIfATableWasAlteredMeanwhile() {
    start(PETS + "create view names as select name from owner");
    List<Long> generations = stampGenerations();
    PlantedStamps stamps = PlantedStamps.in(deployment);

    deployment.stop();
    deployment.sql("update owner set name = 'c' where id = 2");
    deployment.start();
    assertThat(stamps.deleted()).containsExactly("owner", "owner.id=2");
    assertThat(stampGenerations()).isEqualTo(generations);

    deployment.stop();
    deployment.sql("alter table pet add column weight int");
    deployment.start();
    assertThat(stampGenerations()).doesNotContainAnyElementsOf(generations);
    assertThat(deployment.lastFlush()).contains("while the cdc-consumer was stopped");
  }

  @Test
  void patternsChooseTheTablesBesideThoseOfDeclaredCaches() {
    deployment
        .watching("[\"p*\", absent]")
        .create(PETS + "create table other (id int primary key)", "owner: {table: owner}")
        .start();

    assertThat(kindOf("pet")).isEqualTo(WATCHED);
    assertThat(kindOf("owner")).isEqualTo(UNWATCHED);
    assertThat(kindOf("other")).isEqualTo(UNWATCHED);
    assertDeletes(
        "insert into other values (1); insert into owner values (3, 'c'); insert into pet values"
            + " (3, null, 1)",
        "pet",
        "pet.id=3");
    assertThat(deployment.anyMarkLists("owner")).isTrue();
    DeploymentFixture.Output check = deployment.run("check");
    assertThat(check.out()).contains("Tables watched: 1. Left out: 0.", "matches absent");
    assertThat(check.status()).isZero();
  }
}
