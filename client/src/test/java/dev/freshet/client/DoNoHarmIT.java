package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.RedisProxy;
import dev.freshet.sandbox.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When any part is down, reads go on, with a cap on each process's loads. */
class DoNoHarmIT {
  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  private final HeldLoader loader = new HeldLoader();

  @Test
  void withRedisDownReadsAreStillCoalescedAndCappedAndRecoverWithoutARestart() throws Exception {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    redis.process().kill();
    FreshCache<Integer, String> cache =
        fixture
            .withTuning(redis.uri(), "max-loads: 3, max-staleness: 10m, load-timeout: 1m")
            .cache(loader);
    AtomicInteger ids = new AtomicInteger();
    List<Future<Optional<String>>> reads =
        fixture.startReads(50, () -> cache.get(ids.incrementAndGet() % 5));

    loader.awaitCalls(3);
    assertThatThrownBy(() -> cache.invalidate(99)).isInstanceOf(UnavailableException.class);
    assertThat(loader.calls).hasValue(3);
    loader.release();
    for (Future<Optional<String>> read : reads) {
      assertThat(read.get()).isPresent();
    }
    assertThat(loader.calls).hasValue(5);

    redis.start();
    await().until(() -> cache.read(1).source() == Source.REDIS);
  }

  @Test
  void aFrozenRedisIsNotWaitedForByEveryReadAndRecovers() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    FreshCache<Integer, String> cache =
        fixture
            .withRedisTimeout(Duration.ofMillis(500))
            .withTuning(redis.uri(), "max-staleness: 10m")
            .cache(id -> "v");
    ClientFixture.awaitReadFrom(Source.REDIS, cache, 1);
    redis.process().signal("STOP");

    // Were each of these to wait, they would outlast the limit on a test.
    assertThat(IntStream.range(0, 2_000).mapToObj(id -> cache.read(id).source()))
        .containsOnly(Source.LOADER);

    redis.process().signal("CONT");
    assertThat(ClientFixture.awaitReadFrom(Source.REDIS, cache, 1).value()).contains("v");
  }

  @Test
  void aRedisThatConnectsButAnswersNoReadIsSparedByTheBreakerAndRecovers() throws IOException {
    try (RedisProxy proxy = new RedisProxy(ClientFixture.REDIS)) {
      FreshCache<Integer, String> cache =
          fixture
              .withRedisTimeout(Duration.ofMillis(500))
              .withTuning(proxy.uri(), "max-staleness: 10m")
              .cache(id -> "v");
      ClientFixture.awaitReadFrom(Source.REDIS, cache, 1);
      proxy.freezeAt("GET");

      List<String> keys = IntStream.range(100, 130).mapToObj(fixture::redisKey).toList();
      assertThat(IntStream.range(100, 130).mapToObj(id -> cache.read(id).source()))
          .containsOnly(Source.LOADER);

      assertThat(keys)
          .filteredOn(proxy.droppedRequests()::contains)
          .isNotEmpty()
          .hasSizeLessThan(20);
      proxy.freezeAt("");
      assertThat(ClientFixture.awaitReadFrom(Source.REDIS, cache, 1).value()).contains("v");
    }
  }

  @Test
  void aWaiterWhomHolderAfterHolderLeavesNothingLoadsForItself() throws Exception {
    FreshCache<Integer, String> cache =
        fixture.withTuning("load-timeout: 1h").cache(id -> "its own");
    Supplier<String> newHolder =
        () ->
            ClientFixture.REDIS.call(
                "SET",
                fixture.redisKey(1),
                "L%016x%013d".formatted(System.nanoTime(), System.currentTimeMillis() + 5_000));
    assertThat(newHolder.get()).isEqualTo("OK");

    CompletableFuture<Optional<String>> read = cache.getAsync(1);
    await().until(() -> newHolder.get().equals("OK") && read.isDone());

    assertThat(read.get()).contains("its own");
    assertThat(ClientFixture.REDIS.call("GET", fixture.redisKey(1))).startsWith("L");
  }

  @Test
  void withRedisFullAReadStillGetsItsValue() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    FreshCache<Integer, String> cache =
        fixture
            .withTuning(redis.uri(), "")
            .cache(id -> redis.call("CONFIG", "SET", "maxmemory", "1"));

    assertThat(cache.get(1)).as("when the fill is refused").contains("OK");
    assertThat(cache.get(2)).as("when the lease is refused").contains("OK");
  }

  @Test
  void aLoaderThatIgnoresItsTimeoutKeepsItsPlaceAndOthersAreTurnedAway() {
    CompletableFuture<String> stuck = new CompletableFuture<>();
    FreshCache<Integer, String> cache =
        fixture.withTuning("max-loads: 1, load-timeout: 500ms").cache(id -> stuck.join());

    assertThatThrownBy(() -> cache.get(1))
        .isInstanceOf(LoadFailedException.class)
        .hasMessageContaining("ran past load-timeout (500ms)");
    assertThatThrownBy(() -> cache.get(2))
        .isInstanceOf(OverloadedException.class)
        .hasMessageContaining("max-loads (1)");

    stuck.complete("free");
    assertThat(cache.get(2)).contains("free");
  }

  @Test
  void aClosedClientSaysSo() {
    Freshet client = fixture.withTuning("").client();
    FreshCache<Integer, String> cache =
        client.cache("c", Integer.class, Codec.json(String.class)).loadWith(loader);

    client.close();

    assertThatThrownBy(() -> cache.get(1)).isInstanceOf(IllegalStateException.class);
  }
}
