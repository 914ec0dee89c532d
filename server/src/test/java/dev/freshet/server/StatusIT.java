package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Source;
import dev.freshet.sandbox.PostgresServer;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.server.wiring.RoleName;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class StatusIT {
  private static final String CACHES =
      """
      item: {table: item, max-staleness: 10m}
      page: {key: [id], max-staleness: 10m, depends-on: [{table: item, key: [id]}, {table: theme}]}
      """;

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  @Test
  void namesTheStalledStageLongBeforeTheBoundIsPassed() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    deployment.awaitCaughtUp();
    await().until(() -> deployment.runJson("status").get("verdict").asText().equals("FRESH"));

    deployment.stop();
    deployment.start(RoleName.CDC_CONSUMER);
    JsonNode status = awaitStall("invalidator");
    assertThat(status.get("verdict").asText()).isEqualTo("AT_RISK");
    assertThat(status.at("/lags/kafka_ms").asLong())
        .isGreaterThan(status.at("/lags/log_ms").asLong());

    deployment.stop();
    deployment.start(RoleName.INVALIDATOR);
    awaitStall("cdc-consumer");
    assertThat(deployment.run("status").out())
        .contains("stalled at cdc-consumer", "try: freshet run cdc-consumer");
  }

  @Test
  void namesAFailedShardAndAFailedDatabase() {
    List<RedisServer> cluster = deployment.onCluster();
    PostgresServer database = SharedServers.SANDBOX.postgres();
    deployment.on(database).create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();

    cluster.get(2).process().kill();
    assertThat(awaitStall("redis").at("/stalled/cause").asText())
        .contains(":" + cluster.get(2).port());
    database.stop();
    awaitStall("database");

    deployment.stop();
    database.start();
  }

  @Test
  void namesTheTableBehindEachCachesLastFlush() {
    deployment
        .create(DeploymentFixture.ITEMS + "create table theme (id int primary key)", CACHES)
        .start();

    deployment.sql("insert into theme values (1)");
    deployment.awaitCaughtUp();
    assertThat(deployment.run("status").out())
        .containsPattern("cache page: .* 2 flush.*: public.theme changed")
        .doesNotContainPattern("cache item: .*theme");

    deployment.sql("alter table theme add column name text");
    await()
        .untilAsserted(
            () ->
                assertThat(deployment.run("status").out())
                    .containsPattern("cache page: .* 3 flush.*: public.theme was altered"));
  }

  @Test
  void flushAndModeNeedNoKafkaAndStatusNamesIt() throws IOException {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    List<FreshCache<Integer, JsonNode>> fleet = deployment.caches(2, "item", Integer.class);
    Reads.awaitRedisHit(fleet.get(0), 1);
    deployment.stop();
    Files.writeString(
        deployment.settingsFile(),
        Files.readString(deployment.settingsFile())
            .replace(
                SharedServers.KAFKA.get().address() + "\"",
                "127.0.0.1:" + Sandbox.freePort() + "\", request.timeout.ms: 300"));

    assertThat(deployment.run("mode", "item", "off", "--for", "1h").out())
        .startsWith("Set item to off until 2");
    fleet.forEach(cache -> Reads.awaitReadFrom(Source.LOADER, cache, 1));
    assertThat(awaitStall("kafka").at("/caches/0/mode").asText()).isEqualTo("off");
    assertThat(deployment.run("status").out())
        .contains("warning: item is in mode off", "try: freshet mode item on");

    assertThat(deployment.run("mode", "item", "on").status()).isZero();
    fleet.forEach(cache -> Reads.awaitRedisHit(cache, 1));
    assertThat(deployment.run("flush", "item").status()).isZero();
    Reads.awaitReadFrom(Source.LOADER, fleet.get(0), 1);
    assertThat(deployment.run("mode", "item", "shaddow").err()).contains("Did you mean 'shadow'?");
    assertThat(deployment.run("mode", "item", "off", "--for", "10").err()).contains("with a unit");
  }

  private JsonNode awaitStall(String stage) {
    return await()
        .until(
            () -> deployment.runJson("status"),
            status -> status.at("/stalled/stage").asText().equals(stage));
  }
}
