package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.sandbox.PostgresServer;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Running what {@code check} and {@code plan} print harms nothing, now or after an upgrade. */
class PrintedFixesIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private static final String GENERATED =
      """
      create table t (id int primary key, g int not null, twice int generated always as (id * 2) stored);
      insert into t values (1, 1);
      """;

  private static final String BY_GROUP = "c: {key: [g], depends-on: [{table: t, key: [g]}]}";

  @Test
  void rowLevelSecurityIsLeftOn() {
    deployment.create(
        DeploymentFixture.ITEMS + "alter table item enable row level security",
        DeploymentFixture.ITEM_CACHE);
    deployment.sql("create role " + deployment.name + " login replication");

    assertThat(deployment.withDatabaseUser(deployment.name).run("check").out())
        .contains("has row-level security")
        .doesNotContain("DISABLE", "BYPASSRLS", "GRANT SELECT");
  }

  @Test
  void noRightToReadIsAskedForThatFreshetDoesNotUse() {
    deployment.create(GENERATED, "c: {key: [id], depends-on: [{table: t}]}");
    deployment.sql("create role " + deployment.name + " login replication");

    assertThat(
            deployment.withDatabaseUser(deployment.name).run("check").out()
                + deployment.run("plan", "database").out())
        .doesNotContain("GRANT SELECT");
  }

  @Test
  void aTableWithAGeneratedColumnGetsAnIndexThatIsBuiltWithoutBlockingWrites() {
    deployment.create(GENERATED, BY_GROUP);

    assertThat(fixes()).singleElement().asString().contains("CONCURRENTLY").doesNotContain("FULL");
    deployment.sql(fixes().get(0));

    assertThat(fixes()).isEmpty();
    deployment.start().sql("update t set g = 2");
  }

  @Test
  void thePlanLogsNoWholeRowsOfATableWithAGeneratedColumn() {
    deployment.create(GENERATED, BY_GROUP).withDatabaseUser(deployment.name);

    assertThatThrownBy(() -> deployment.sql(plan().replaceFirst("SELECT pg_create_logical.*", "")))
        .hasMessageContaining("Not safe to publish unseen: t");
    assertThat(
            deployment.database().column("select relreplident from pg_class where relname = 't'"))
        .containsExactly("d");
  }

  @Test
  void aTableThatWouldRefuseUpdatesOnPostgres18IsReported() {
    deployment.create(GENERATED + "alter table t replica identity full", BY_GROUP);

    assertThat(deployment.run("check").out())
        .containsPattern(
            (deployment.database().majorVersion() < 18 ? "warning" : "problem")
                + " +cache c: public.t has a generated column in its replica identity")
        .doesNotContain("ALTER TABLE");
  }

  @Test
  void theIdentityIsNotWidenedPastAnotherPublicationsColumnList() {
    deployment.create(
        "create table t (id int primary key, g int not null); insert into t values (1, 1)",
        BY_GROUP);
    Assumptions.assumeTrue(
        deployment.database().majorVersion() >= 15, "column lists need PostgreSQL 15");
    deployment.sql("create publication theirs for table t (id)");

    assertThat(fixes()).singleElement().asString().contains("[theirs]").doesNotContain("ALTER");
    deployment.withDatabaseUser(deployment.name);
    assertThatThrownBy(() -> deployment.sql(plan().replaceFirst("SELECT pg_create_logical.*", "")))
        .hasMessageContaining("Not safe to publish unseen: t");
    deployment.sql("update t set g = 2");
  }

  @Test
  void noStatementReplacesTheStandbysOrLimitsAnotherProgramsSlot() {
    PostgresServer own =
        SharedServers.SANDBOX.postgres(
            "synchronous_standby_names=ANY 2 (east, *)",
            "synchronous_commit=local",
            "max_slot_wal_keep_size=-1");
    deployment.on(own).create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    deployment.sql("select pg_create_physical_replication_slot('theirs')");

    assertThat(String.join("\n", fixes()))
        .contains("ANY 2 (east, *)", "[theirs]")
        .doesNotContainPattern("ALTER SYSTEM SET \\w+ =");
  }

  private String plan() {
    return deployment.run("plan", "database").out();
  }

  private List<String> fixes() {
    return deployment.runJson("check").findValuesAsText("fix").stream()
        .filter(fix -> !fix.isEmpty())
        .toList();
  }
}
