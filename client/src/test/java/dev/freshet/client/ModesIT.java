package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.ModeOverride;
import dev.freshet.core.ops.UsageCounterId;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.sandbox.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ModesIT {
  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  private final AtomicInteger loads = new AtomicInteger();
  private volatile String row = "old";

  @BeforeEach
  void checkIn() {
    fixture.time.periodicSyncEnabled = true;
  }

  @Test
  void offBypassesEvenTheNearCacheAndOnBringsItBack() {
    fixture.withTuning("near: all, max-staleness: 1h");
    FreshCache<Integer, String> cache = open();
    ClientFixture.awaitReadFrom(Source.NEAR, cache, 1);
    row = "new";

    order(CacheMode.OFF, ModeOverride.NO_EXPIRY);

    assertThat(ClientFixture.awaitReadFrom(Source.LOADER, cache, 1).value()).contains("new");
    assertThat(cache.getAll(List.of(1, 2))).containsOnlyKeys(1, 2).doesNotContainValue("old");
    assertThat(ClientFixture.REDIS.call("EXISTS", fixture.redisKey(2))).isEqualTo("0");
    cache.invalidate(1);
    order(CacheMode.ON, ModeOverride.NO_EXPIRY);
    assertThat(ClientFixture.awaitReadFrom(Source.NEAR, cache, 1).value()).contains("new");
  }

  @Test
  void shadowServesOneLoadForEachReadAndCountsWhereTheCacheDiffers() {
    fixture.withTuning("near: all, max-staleness: 1h");
    order(CacheMode.SHADOW, ModeOverride.NO_EXPIRY);
    FreshCache<Integer, String> cache = open();

    assertThat(List.of(cache.read(1), cache.read(1)))
        .extracting(Read::source)
        .containsOnly(Source.LOADER);
    row = "new";
    assertThat(cache.getAll(List.of(2, 1)))
        .containsExactly(Map.entry(2, "new"), Map.entry(1, "new"));

    assertThat(loads).hasValue(4);
    await()
        .untilAsserted(
            () ->
                assertThat(usage())
                    .containsEntry(
                        new UsageCounterId("c", UsageCounterId.UsageKind.SHADOW_MATCHES), 1L)
                    .containsEntry(
                        new UsageCounterId("c", UsageCounterId.UsageKind.SHADOW_MISMATCHES), 1L));
  }

  @Test
  void aNewProcessObeysFromItsFirstRead() {
    fixture.withTuning("max-staleness: 1h");
    ClientFixture.awaitReadFrom(Source.REDIS, open(), 1);
    row = "new";
    order(CacheMode.OFF, ModeOverride.NO_EXPIRY);

    assertThat(open().get(1)).contains("new");
  }

  @Test
  void serveStaleGivesUpTheBoundUntilItsTimeIsUp() {
    fixture.withTuning("max-staleness: 1s");
    order(CacheMode.SERVE_STALE, fixture.time.now() + Duration.ofMinutes(10).toMillis());
    FreshCache<Integer, String> cache = open();
    cache.get(1);
    row = "new";

    fixture.time.advance(Duration.ofMinutes(5));
    assertThat(cache.read(1))
        .matches(read -> read.isStale() && read.value().equals(Optional.of("old")));
    fixture.time.advance(Duration.ofMinutes(5));
    assertThat(ClientFixture.awaitReadFrom(Source.LOADER, cache, 1).value()).contains("new");
  }

  @Test
  void theLatestOrderCountsThoughOnlyOneShardHasIt() {
    List<RedisServer> cluster = ClientFixture.SANDBOX.redisCluster(3);
    fixture.withTuning(cluster.get(0).uri(), "max-staleness: 1h");
    order(CacheMode.OFF, ModeOverride.NO_EXPIRY);
    FreshCache<Integer, String> cache = open();
    assertThat(List.of(cache.read(1), cache.read(1)))
        .extracting(Read::source)
        .containsOnly(Source.LOADER);

    ShardConnection last =
        fixture.shards().connectionTo(fixture.shards().knownMap().shards().get(2)).join();
    new ModeOverride(CacheMode.ON, fixture.time.now() + 1, ModeOverride.NO_EXPIRY)
        .write(last, "c")
        .join();

    ClientFixture.awaitReadFrom(Source.REDIS, cache, 1);
    long asked = cluster.get(0).callCount("hvals");
    await()
        .until(
            () -> {
              assertThat(cache.read(1).source()).isEqualTo(Source.REDIS);
              return cluster.get(0).callCount("hvals") > asked + 1;
            });
    assertThat(open().read(1).source()).as("a new process").isEqualTo(Source.REDIS);
    cluster.forEach(node -> node.process().kill());
  }

  @Test
  void aUserWhoMayOnlyReadAndFillEntriesObeysToo() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    fixture.withTuning(redis.uri(), "max-staleness: 1h");
    ClientFixture.awaitReadFrom(Source.REDIS, open(), 1);
    order(CacheMode.OFF, ModeOverride.NO_EXPIRY);
    String rights =
        "-@all +hello +ping +client|tracking +cluster|slots +get +mget +hmget +set +unlink +eval"
            + " +evalsha +getrange +setrange +pexpire +pttl +time +xadd +hvals +smembers +getbit"
            + " +setbit";
    assertThat(redis.call(("ACL SETUSER default " + rights).split(" ", -1))).isEqualTo("OK");
    row = "new";

    assertThat(open().get(1)).contains("new");
    redis.process().kill();
  }

  @Test
  void theFleetsCountsAddUpAndAClientThatClosesSendsItsLast() {
    fixture.time.periodicSyncEnabled = false;
    fixture.withTuning("max-staleness: 1h");
    for (int process = 0; process < 2; process++) {
      try (Freshet client = fixture.client()) {
        FreshCache<Integer, String> cache =
            client.cache("c", Integer.class, Codec.string()).loadWith(id -> row);
        IntStream.range(0, 3).forEach(again -> cache.get(1));
      }
    }

    await()
        .untilAsserted(
            () ->
                assertThat(usage())
                    .containsEntry(new UsageCounterId("c", UsageCounterId.UsageKind.LOADER), 1L)
                    .containsEntry(new UsageCounterId("c", UsageCounterId.UsageKind.LOADS), 1L)
                    .containsEntry(new UsageCounterId("c", UsageCounterId.UsageKind.REDIS), 5L));
  }

  private FreshCache<Integer, String> open() {
    return fixture.cache(
        id -> {
          loads.incrementAndGet();
          return row;
        });
  }

  private void order(CacheMode mode, long until) {
    ModeOverride order = new ModeOverride(mode, fixture.time.now(), until);
    fixture
        .shards()
        .askAll(link -> order.write(link, "c").thenApply(done -> true))
        .join()
        .values()
        .forEach(CompletableFuture::join);
  }

  private Map<UsageCounterId, Long> usage() {
    return fixture.shards().connectionFor(new byte[0]).thenCompose(UsageCounterId::read).join();
  }
}
