package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Read;
import dev.freshet.sandbox.RedisProxy;
import dev.freshet.sandbox.RedisServer;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** For rules 3 and 4, the shortest history in which a cache without it serves a stale value. */
class HistoriesIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  @Test
  void rewind_aDeleteThatTheShardLostIsAppliedAgainWithoutAFlush() {
    RedisServer redis = SharedServers.SANDBOX.redis();
    deployment.on(redis).create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    Reads.awaitRedisHit(items, 1);
    Reads.awaitRedisHit(items, 2);
    redis.call("SAVE");
    deployment.sql("update item set name = 'new' where id = 1");
    deployment.awaitCaughtUp();
    List<Long> generations = deployment.generations("item");

    redis.process().kill();
    redis.start();
    deployment.awaitCaughtUp();

    assertThat(Reads.awaitRedisHit(items, 1).orElseThrow().get("name").asText()).isEqualTo("new");
    assertThat(deployment.generations("item")).isEqualTo(generations);
    Reads.assertHit(items, 2);
  }

  @Test
  void markFirst_aValueIsNotJudgedByAMarkThatMovedAfterItWasRead() throws IOException {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    RedisProxy proxy = deployment.closeAfterTest(new RedisProxy(SharedServers.REDIS.get()));
    FreshCache<Integer, JsonNode> items =
        deployment
            .closeAfterTest(Freshet.connect(deployment.writeSettingsWithRedis(proxy.uri())))
            .cache("item", Integer.class, Codec.json(JsonNode.class))
            .loadFrom(deployment.pool());
    Reads.awaitRedisHit(items, 1);
    deployment.awaitCaughtUp();
    CompletableFuture<Instant> committed = new CompletableFuture<>();
    proxy.onceAfter(
        "GET",
        () -> {
          deployment.sql("update item set name = 'new' where id = 1");
          Instant returned = Instant.now();
          await()
              .until(
                  () ->
                      deployment
                          .marks()
                          .get(0)
                          .time()
                          .orElseThrow()
                          .isAfter(returned.plusSeconds(1)));
          committed.complete(returned);
        });

    Read<JsonNode> read = items.read(1);

    assertThat(read.value().orElseThrow().get("name").asText()).isEqualTo("old");
    assertThat(read.asOf()).isBefore(committed.join());
  }
}
