package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.FreshetSettings;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.sandbox.RedisProxy;
import dev.freshet.sandbox.RedisSentinel;
import dev.freshet.sandbox.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The histories in which a near cache could go on serving a value that has changed. */
class NearHistoriesIT {
  private static final String NEAR_ITEMS = "item: {table: item, near: all, max-staleness: 10m}";

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  @Test
  void forget_nothingThatWasReadFromAFailedPrimaryIsAdvancedByTheNextOnesMark() {
    RedisSentinel redis = SharedServers.SANDBOX.redisSentinel();
    deployment.closeAfterTest(redis::kill);
    deployment.on(redis).create(DeploymentFixture.ITEMS, NEAR_ITEMS).start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    Reads.awaitNearHit(items, 1);
    Reads.awaitNearHit(items, 2);

    // The replica keeps the old entry of 1. The change to 2 is pushed to nobody.
    redis.failOverLosing(
        () -> {
          deployment.sql("update item set name = 'new' where id = 1");
          deployment.awaitCaughtUp();
        });
    Instant committed = rename(2);

    assertNewOnceVouchedFor(items, 2, committed);
    assertNewOnceVouchedFor(items, 1, committed);
  }

  @Test
  void placeholder_aReplyThatItsOwnInvalidationOvertakesIsNotKept() {
    deployment.create(DeploymentFixture.ITEMS, NEAR_ITEMS).start();
    FreshCache<Integer, JsonNode> plain = deployment.cache("item", Integer.class);
    plain.get(1);
    CompletableFuture<Instant> committed = new CompletableFuture<>();
    Codec<JsonNode> json = Codec.json(JsonNode.class);
    Codec<JsonNode> slow =
        new Codec<>() {
          @Override
          public byte[] encode(JsonNode value) throws IOException {
            return json.encode(value);
          }

          @Override
          public JsonNode decode(byte[] bytes) throws IOException {
            if (!committed.isDone()) {
              committed.complete(rename(1));
              // Once a later mark has come on the same connection, so has the push.
              await().until(() -> Reads.awaitNearHit(plain, 2).asOf().isAfter(committed.join()));
            }
            return json.decode(bytes);
          }
        };
    FreshCache<Integer, JsonNode> items =
        deployment.client().cache("item", Integer.class, slow).loadFrom(deployment.pool());

    Read<JsonNode> overtaken = items.read(1);

    assertThat(overtaken.source()).isEqualTo(Source.REDIS);
    assertThat(name(overtaken)).isEqualTo("old");
    assertThat(Reads.name(items, 1)).isEqualTo("new");
  }

  @Test
  void aHalfOpenConnectionServesUntilTheBoundAndNoLonger() throws IOException {
    deployment.create(DeploymentFixture.ITEMS, NEAR_ITEMS).start();
    RedisProxy proxy = deployment.closeAfterTest(new RedisProxy(SharedServers.REDIS.get()));
    Duration bound = Duration.ofSeconds(1);
    // The timeout is the longer, so the end of the connection cannot be what keeps the bound.
    FreshetSettings settings =
        FreshetSettings.named(deployment.name)
            .redis(proxy.uri())
            .redisTimeout(bound.multipliedBy(3))
            .cache(
                "item",
                cache -> cache.table("item").near(FreshetSettings.Near.ALL).maxStaleness(bound));
    FreshCache<Integer, JsonNode> items =
        deployment
            .closeAfterTest(Freshet.connect(settings))
            .cache("item", Integer.class, Codec.json(JsonNode.class))
            .loadFrom(deployment.pool());
    Reads.awaitNearHit(items, 1);

    proxy.freeze();
    Instant committed = rename(1);

    await()
        .until(
            () -> {
              Instant began = Instant.now();
              boolean isNew = Reads.name(items, 1).equals("new");
              assertThat(isNew || began.isBefore(committed.plus(bound)))
                  .as("within the bound")
                  .isTrue();
              return isNew;
            });
    assertThat(name(Reads.awaitNearHit(items, 1))).isEqualTo("new");
  }

  @Test
  void afterFlushallAChangeIsSeenThoughThereIsNoKeyToDelete() {
    RedisServer redis = SharedServers.SANDBOX.redis();
    deployment.on(redis).create(DeploymentFixture.ITEMS, NEAR_ITEMS).start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    Reads.awaitNearHit(items, 1);

    redis.call("FLUSHALL");

    assertNewOnceVouchedFor(items, 1, rename(1));
  }

  @Test
  void keysThatOverflowTheServersTrackingTableAreNotKept() {
    RedisServer redis = SharedServers.SANDBOX.redis();
    deployment
        .on(redis)
        .create(
            DeploymentFixture.ITEMS + "insert into item select generate_series(3, 100), 'old'",
            NEAR_ITEMS)
        .start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    List<Integer> ids = IntStream.rangeClosed(1, 100).boxed().toList();
    items.getAll(ids);
    items.getAll(ids);
    assertThat(ids).allMatch(id -> Reads.awaitNearHit(items, id).value().isPresent());

    redis.call("CONFIG", "SET", "tracking-table-max-keys", "10");
    await()
        .until(
            () -> redis.call("INFO", "stats").matches("(?s).*tracking_total_keys:(\\d|10)\\s.*"));
    deployment.sql("update item set name = 'new'");
    Instant committed = Instant.now();

    ids.forEach(id -> assertNewOnceVouchedFor(items, id, committed));
  }

  private Instant rename(int id) {
    deployment.sql("update item set name = 'new' where id = " + id);
    return Instant.now();
  }

  /** Goes on until the near cache itself claims to have seen the commit. */
  private static void assertNewOnceVouchedFor(
      FreshCache<Integer, JsonNode> items, int id, Instant committed) {
    await()
        .pollDelay(Duration.ZERO)
        .until(
            () -> {
              Read<JsonNode> read = items.read(id);
              boolean vouchedFor = read.asOf().isAfter(committed);
              assertThat(!vouchedFor || name(read).equals("new")).as("%s", read).isTrue();
              return vouchedFor && read.source() == Source.NEAR;
            });
  }

  private static String name(Read<JsonNode> read) {
    return read.value().orElseThrow().get("name").asText();
  }
}
