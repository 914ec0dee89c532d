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

  @RegisterExtension final DeploymentFixture site = new DeploymentFixture().on(UNLIMITED);

  @Test
  void noSlotIsCreatedUntilTheRiskIsAccepted() throws IOException {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);

    assertThat(site.run("check").status()).isEqualTo(1);
    assertThat(site.run("run").err()).contains("SET max_slot_wal_keep_size", "allow-unlimited-wal");
    assertThatThrownBy(() -> ServerSettings.open(site.file()).database().open(true).close())
        .hasMessageContaining("max_slot_wal_keep_size");
    assertThat(slots()).isEmpty();

    acceptTheRisk();
    assertThat(site.run("check").out()).doesNotContain("max_slot_wal_keep_size");
    site.start();
    assertThat(slots()).hasSize(1);
  }

  @Test
  void neitherDoesThePlanCreateOneEvenIfItRunsOnAfterTheError() throws IOException {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).as(site.name);
    String plan = site.run("plan", "database").out();
    int slotLine = plan.indexOf("SELECT pg_create_logical");

    assertThatThrownBy(() -> site.sql(plan.substring(0, slotLine)))
        .hasMessageContaining("max_slot_wal_keep_size is unset");
    site.sql("create publication " + site.name + "_freshet");
    site.sql(plan.substring(slotLine));
    assertThat(slots()).isEmpty();

    site.sql("drop publication " + site.name + "_freshet");
    acceptTheRisk();
    String accepted = site.run("plan", "database").out();
    Stream.of(accepted.split("(?=SELECT pg_create_logical)", -1)).forEach(site::sql);
    assertThat(slots()).hasSize(1);
  }

  @Test
  void aDeploymentThatHasASlotGoesOnWithAWarning() {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    site.sql("create publication " + site.name + "_freshet for table item");
    site.sql("select pg_create_logical_replication_slot('" + site.name + "_freshet', 'pgoutput')");

    assertThat(site.run("check").out()).contains("max_slot_wal_keep_size", "Problems: 0");
    site.start().awaitCaughtUp();
  }

  private void acceptTheRisk() throws IOException {
    Files.writeString(
        site.file(),
        Files.readString(site.file())
            .replace("database: {", "database: {allow-unlimited-wal: true, "));
  }

  private List<String> slots() {
    return site.database()
        .column("select slot_name from pg_replication_slots where database = current_database()");
  }
}
