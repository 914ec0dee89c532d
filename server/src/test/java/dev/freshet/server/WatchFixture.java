package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.watch.WatchedRelation;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The base of the tests of what the server does for {@code watch}. No client takes part. */
abstract class WatchFixture {
  static final String PETS =
      """
      create table owner (id int primary key, name varchar(20));
      create table pet (id int primary key, owner_id int, age int, foreign key (owner_id) references owner (id));
      insert into owner values (1, 'a'), (2, 'b');
      insert into pet values (1, 1, 1);
      """;

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  void start(String schema) {
    deployment.create(schema, "").start();
  }

  void assertDeletes(String statements, String... stamps) {
    assertThat(PlantedStamps.deletedBy(deployment, statements))
        .as(statements)
        .containsExactlyInAnyOrder(stamps);
  }

  /** Returns a relation from a catalog that reflects every commit so far. */
  WatchedRelation relation(String name) {
    deployment.awaitCaughtUp();
    return deployment.catalog().find(deployment.table(name)).orElseThrow();
  }

  WatchedRelation.RelationKind kindOf(String name) {
    return relation(name).kind();
  }

  /** Returns each column of a table as its name, type, tagging and index. */
  List<String> columnsOf(String table) {
    return relation(table).columns().stream()
        .map(
            column ->
                column.name() + " " + column.type() + " " + column.tagging() + " " + column.index())
        .toList();
  }

  List<Long> stampGenerations() {
    deployment.awaitCaughtUp();
    return deployment.marks().stream()
        .map(mark -> mark.of(Fingerprint.STAMPS).generation())
        .toList();
  }
}
