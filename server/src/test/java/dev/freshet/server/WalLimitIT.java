package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.sandbox.PostgresServer;
import dev.freshet.server.wiring.ServerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A slot that may keep any amount of WAL fills the disk while Freshet is stopped. */
class WalLimitIT {
  private static final PostgresServer UNLIMITED =
      SharedServers.SANDBOX.postgres("max_slot_wal_keep_size=-1");

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().on(UNLIMITED);

  @Test
  void noSlotIsCreatedUntilTheRiskIsAccepted() throws IOException {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);

    assertThat(deployment.run("check").status()).isEqualTo(1);
    assertThat(deployment.run("run").err())
        .contains("SET max_slot_wal_keep_size", "allow-unlimited-wal");
    assertThatThrownBy(
            () -> ServerSettings.open(deployment.settingsFile()).database().open(true).close())
        .hasMessageContaining("max_slot_wal_keep_size");
    assertThat(slots()).isEmpty();

    acceptTheRisk();
    assertThat(deployment.run("check").out()).doesNotContain("max_slot_wal_keep_size");
    deployment.start();
    assertThat(slots()).hasSize(1);
  }

  @Test
  void neitherDoesThePlanCreateOneEvenIfItRunsOnAfterTheError() throws IOException {
    deployment
        .create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE)
        .withDatabaseUser(deployment.name);
    String plan = deployment.run("plan", "database").out();
    int slotLine = plan.indexOf("SELECT pg_create_logical");

    assertThatThrownBy(() -> deployment.sql(plan.substring(0, slotLine)))
        .hasMessageContaining("max_slot_wal_keep_size is unset");
    deployment.sql("create publication " + deployment.name + "_freshet");
    deployment.sql(plan.substring(slotLine));
    assertThat(slots()).isEmpty();

    deployment.sql("drop publication " + deployment.name + "_freshet");
    acceptTheRisk();
    String accepted = deployment.run("plan", "database").out();
    Stream.of(accepted.split("(?=SELECT pg_create_logical)", -1)).forEach(deployment::sql);
    assertThat(slots()).hasSize(1);
  }

  @Test
  void aDeploymentThatHasASlotGoesOnWithAWarning() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    deployment.sql("create publication " + deployment.name + "_freshet for table item");
    deployment.sql(
        "select pg_create_logical_replication_slot('" + deployment.name + "_freshet', 'pgoutput')");

    assertThat(deployment.run("check").out()).contains("max_slot_wal_keep_size", "Problems: 0");
    deployment.start().awaitCaughtUp();
  }

  private void acceptTheRisk() throws IOException {
    Files.writeString(
        deployment.settingsFile(),
        Files.readString(deployment.settingsFile())
            .replace("database: {", "database: {allow-unlimited-wal: true, "));
  }

  private List<String> slots() {
    return deployment
        .database()
        .column("select slot_name from pg_replication_slots where database = current_database()");
  }
}
