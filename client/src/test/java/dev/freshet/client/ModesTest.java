package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.core.ops.Mode;
import dev.freshet.core.ops.Order;
import dev.freshet.core.ops.Usage;
import dev.freshet.core.redis.Link;
import dev.freshet.sandbox.Redis;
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

class ModesTest {
  @RegisterExtension final Fleet fleet = new Fleet();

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
    Fleet.from(Source.NEAR, cache, 1);
    row = "new";

    order(Mode.OFF, Order.FOR_GOOD);

    assertThat(Fleet.from(Source.LOADER, cache, 1).value()).contains("new");
    assertThat(cache.getAll(List.of(1, 2))).containsOnlyKeys(1, 2).doesNotContainValue("old");
    assertThat(Fleet.REDIS.call("EXISTS", fleet.redisKey(2))).isEqualTo("0");
    cache.invalidate(1);
    order(Mode.ON, Order.FOR_GOOD);
    assertThat(Fleet.from(Source.NEAR, cache, 1).value()).contains("new");
  }

  @Test
  void shadowServesOneLoadForEachReadAndCountsWhereTheCacheDiffers() {
    fleet.tuned("near: all, max-staleness: 1h");
    order(Mode.SHADOW, Order.FOR_GOOD);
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
                    .containsEntry(new Usage("c", Usage.Count.SHADOW_MATCHES), 1L)
                    .containsEntry(new Usage("c", Usage.Count.SHADOW_MISMATCHES), 1L));
  }

  @Test
  void aNewProcessObeysFromItsFirstRead() {
    fleet.tuned("max-staleness: 1h");
    Fleet.from(Source.REDIS, open(), 1);
    row = "new";
    order(Mode.OFF, Order.FOR_GOOD);

    assertThat(open().get(1)).contains("new");
  }

  @Test
  void serveStaleGivesUpTheBoundUntilItsTimeIsUp() {
    fleet.tuned("max-staleness: 1s");
    order(Mode.SERVE_STALE, fleet.time.now() + Duration.ofMinutes(10).toMillis());
    FreshCache<Integer, String> cache = open();
    cache.get(1);
    row = "new";

    fleet.time.advance(Duration.ofMinutes(5));
    assertThat(cache.read(1))
        .matches(read -> read.isStale() && read.value().equals(Optional.of("old")));
    fleet.time.advance(Duration.ofMinutes(5));
    assertThat(Fleet.from(Source.LOADER, cache, 1).value()).contains("new");
  }

  @Test
  void theLatestOrderCountsThoughOnlyOneShardHasIt() {
    List<Redis> cluster = Fleet.SANDBOX.redisCluster(3);
    fleet.tuned(cluster.get(0).uri(), "max-staleness: 1h");
    order(Mode.OFF, Order.FOR_GOOD);
    FreshCache<Integer, String> cache = open();
    assertThat(List.of(cache.read(1), cache.read(1)))
        .extracting(Read::source)
        .containsOnly(Source.LOADER);

    Link last = fleet.shards().link(fleet.shards().knownMap().shards().get(2)).join();
    new Order(Mode.ON, fleet.time.now() + 1, Order.FOR_GOOD).write(last, "c").join();

    Fleet.from(Source.REDIS, cache, 1);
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
    Redis redis = Fleet.SANDBOX.redis();
    fleet.tuned(redis.uri(), "max-staleness: 1h");
    Fleet.from(Source.REDIS, open(), 1);
    order(Mode.OFF, Order.FOR_GOOD);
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
                    .containsEntry(new Usage("c", Usage.Count.LOADER), 1L)
                    .containsEntry(new Usage("c", Usage.Count.LOADS), 1L)
                    .containsEntry(new Usage("c", Usage.Count.REDIS), 5L));
  }

  private FreshCache<Integer, String> open() {
    return fleet.cache(
        id -> {
          loads.incrementAndGet();
          return row;
        });
  }

  private void order(Mode mode, long until) {
    Order order = new Order(mode, fleet.time.now(), until);
    fleet
        .shards()
        .askAll(link -> order.write(link, "c").thenApply(done -> true))
        .join()
        .values()
        .forEach(CompletableFuture::join);
  }

  private Map<Usage, Long> usage() {
    return fleet.shards().linkFor(new byte[0]).thenCompose(Usage::read).join();
  }
}
