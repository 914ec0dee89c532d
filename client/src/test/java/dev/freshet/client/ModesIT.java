package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.ops.ModeOverride;
import dev.freshet.core.ops.UsageCounter;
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
  @RegisterExtension final ClientFixture fleet = new ClientFixture();

  private final AtomicInteger loads = new AtomicInteger();
  private volatile String row = "old";

  @BeforeEach
  void checkIn() {
    fleet.time.checksIn = true;
  }

  @Test
  void offBypassesEvenTheNearCacheAndOnBringsItBack() {
    fleet.tuned("near: all, max-staleness: 1h");
    FreshCache<Integer, String> cache = open();
    ClientFixture.from(Source.NEAR, cache, 1);
    row = "new";

    order(CacheMode.OFF, ModeOverride.FOR_GOOD);

    assertThat(ClientFixture.from(Source.LOADER, cache, 1).value()).contains("new");
    assertThat(cache.getAll(List.of(1, 2))).containsOnlyKeys(1, 2).doesNotContainValue("old");
    assertThat(ClientFixture.REDIS.call("EXISTS", fleet.redisKey(2))).isEqualTo("0");
    cache.invalidate(1);
    order(CacheMode.ON, ModeOverride.FOR_GOOD);
    assertThat(ClientFixture.from(Source.NEAR, cache, 1).value()).contains("new");
  }

  @Test
  void shadowServesOneLoadForEachReadAndCountsWhereTheCacheDiffers() {
    fleet.tuned("near: all, max-staleness: 1h");
    order(CacheMode.SHADOW, ModeOverride.FOR_GOOD);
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
                    .containsEntry(new UsageCounter("c", UsageCounter.UsageKind.SHADOW_MATCHES), 1L)
                    .containsEntry(
                        new UsageCounter("c", UsageCounter.UsageKind.SHADOW_MISMATCHES), 1L));
  }

  @Test
  void aNewProcessObeysFromItsFirstRead() {
    fleet.tuned("max-staleness: 1h");
    ClientFixture.from(Source.REDIS, open(), 1);
    row = "new";
    order(CacheMode.OFF, ModeOverride.FOR_GOOD);

    assertThat(open().get(1)).contains("new");
  }

  @Test
  void serveStaleGivesUpTheBoundUntilItsTimeIsUp() {
    fleet.tuned("max-staleness: 1s");
    order(CacheMode.SERVE_STALE, fleet.time.now() + Duration.ofMinutes(10).toMillis());
    FreshCache<Integer, String> cache = open();
    cache.get(1);
    row = "new";

    fleet.time.advance(Duration.ofMinutes(5));
    assertThat(cache.read(1))
        .matches(read -> read.isStale() && read.value().equals(Optional.of("old")));
    fleet.time.advance(Duration.ofMinutes(5));
    assertThat(ClientFixture.from(Source.LOADER, cache, 1).value()).contains("new");
  }

  @Test
  void theLatestOrderCountsThoughOnlyOneShardHasIt() {
    List<RedisServer> cluster = ClientFixture.SANDBOX.redisCluster(3);
    fleet.tuned(cluster.get(0).uri(), "max-staleness: 1h");
    order(CacheMode.OFF, ModeOverride.FOR_GOOD);
    FreshCache<Integer, String> cache = open();
    assertThat(List.of(cache.read(1), cache.read(1)))
        .extracting(Read::source)
        .containsOnly(Source.LOADER);

    ShardConnection last = fleet.shards().link(fleet.shards().knownMap().shards().get(2)).join();
    new ModeOverride(CacheMode.ON, fleet.time.now() + 1, ModeOverride.FOR_GOOD)
        .write(last, "c")
        .join();

    ClientFixture.from(Source.REDIS, cache, 1);
    long asked = cluster.get(0).calls("hvals");
    await()
        .until(
            () -> {
              assertThat(cache.read(1).source()).isEqualTo(Source.REDIS);
              return cluster.get(0).calls("hvals") > asked + 1;
            });
    assertThat(open().read(1).source()).as("a new process").isEqualTo(Source.REDIS);
    cluster.forEach(node -> node.process().kill());
  }

  @Test
  void aUserWhoMayOnlyReadAndFillEntriesObeysToo() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    fleet.tuned(redis.uri(), "max-staleness: 1h");
    ClientFixture.from(Source.REDIS, open(), 1);
    order(CacheMode.OFF, ModeOverride.FOR_GOOD);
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
    fleet.time.checksIn = false;
    fleet.tuned("max-staleness: 1h");
    for (int process = 0; process < 2; process++) {
      try (Freshet client = fleet.client()) {
        FreshCache<Integer, String> cache =
            client.cache("c", Integer.class, Codec.string()).loadWith(id -> row);
        IntStream.range(0, 3).forEach(again -> cache.get(1));
      }
    }

    await()
        .untilAsserted(
            () ->
                assertThat(usage())
                    .containsEntry(new UsageCounter("c", UsageCounter.UsageKind.LOADER), 1L)
                    .containsEntry(new UsageCounter("c", UsageCounter.UsageKind.LOADS), 1L)
                    .containsEntry(new UsageCounter("c", UsageCounter.UsageKind.REDIS), 5L));
  }

  private FreshCache<Integer, String> open() {
    return fleet.cache(
        id -> {
          loads.incrementAndGet();
          return row;
        });
  }

  private void order(CacheMode mode, long until) {
    ModeOverride order = new ModeOverride(mode, fleet.time.now(), until);
    fleet
        .shards()
        .askAll(link -> order.write(link, "c").thenApply(done -> true))
        .join()
        .values()
        .forEach(CompletableFuture::join);
  }

  private Map<UsageCounter, Long> usage() {
    return fleet.shards().linkFor(new byte[0]).thenCompose(UsageCounter::read).join();
  }
}
