package dev.freshet.server;

import static dev.freshet.core.watch.WatchedRelation.RelationKind.UNWATCHED;
import static dev.freshet.core.watch.WatchedRelation.RelationKind.VIEW;
import static dev.freshet.core.watch.WatchedRelation.RelationKind.WATCHED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The {@code freshet} command, for a deployment that has {@code watch} and no caches. */
class WatchCommandsIT extends WatchFixture {
  @Test
  void everyRoleRunsOnWhatInitWritesAndNoCommandMistakesAStampForAnEntry() throws IOException {
    deployment.create(PETS, "");
    Files.delete(deployment.settingsFile());
    deployment.runInit();
    assertThat(Files.readString(deployment.settingsFile()))
        .contains("watch: all")
        .doesNotContain("caches");
    Files.writeString(
        deployment.settingsFile(),
        "admin: {listen: \"127.0.0.1:" + Sandbox.freePort() + "\"}\n",
        StandardOpenOption.APPEND);

    ChildProcess server = deployment.spawn();
    server.awaitUntil(() -> server.output().contains("Ready"));
    PlantedStamps stamps = PlantedStamps.in(deployment);
    await()
        .untilAsserted(
            () -> assertThat(deployment.runJson("status").get("ok").asBoolean()).isTrue());
    for (String command : List.of("check", "inspect", "hot-keys", "dead-letters list")) {
      assertThat(deployment.run(command.split(" ", -1)).status()).as(command).isZero();
    }
    assertThat(deployment.run("verify").err()).contains("No cache has a table or a query");

    assertThat(stamps.deleted()).isEmpty();
    assertThat(server.output()).contains("The dashboard is at").doesNotContain(" ERROR ", " WARN ");
  }

  @ParameterizedTest
  @EnumSource(DatabaseEngine.class)
  void thePlanIsEnoughForAUserWhoMayCreateNothing(DatabaseEngine engine) {
    deployment
        .on(engine)
        .watching(engine == DatabaseEngine.MYSQL ? "all" : "[\"p*\", owner, \"it's_$$\\\\\"]")
        .create(
            PETS
                + "create table plain (n int); create table other (id int primary key); create view"
                + " ages as select age from pet",
            "")
        .withDatabaseUser(deployment.name);
    String plan = deployment.run("plan", "database").out().strip();
    if (engine == DatabaseEngine.POSTGRESQL) {
      deployment.sql(plan.substring(0, plan.lastIndexOf('\n')));
      deployment.sql(plan.substring(plan.lastIndexOf('\n')));
    } else {
      deployment.sql(plan + "\nalter user " + deployment.name + " account unlock");
    }
    deployment.topics().admin().ensureTopics();
    deployment.declare("", "create: false").start();

    assertThat(deployment.run("check").out()).contains("Problems: 0");
    assertThat(kindOf("ages")).isEqualTo(VIEW);
    assertThat(kindOf("other")).isEqualTo(engine == DatabaseEngine.MYSQL ? WATCHED : UNWATCHED);
    assertDeletes("insert into pet values (2, 2, 1)", "pet", "pet.id=2", "pet.owner_id=2");
    if (engine == DatabaseEngine.POSTGRESQL) {
      aLaterTableWaitsForItsOwner();
    }
  }

  private void aLaterTableWaitsForItsOwner() {
    deployment.sql("update plain set n = 1; create table park (id int primary key)");
    assertThat(kindOf("park")).isEqualTo(UNWATCHED);
    String fix =
        "ALTER PUBLICATION " + deployment.name + "_freshet ADD TABLE ONLY \"public\".\"park\";";
    assertThat(deployment.run("check").out()).contains("`create` is false", fix, "Problems: 0");

    deployment.sql(fix);
    deployment.awaitWatched("park");
  }
}
