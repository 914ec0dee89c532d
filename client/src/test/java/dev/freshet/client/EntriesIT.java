package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.RedisProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is stored, for how long, and at what cost. */
class EntriesIT {
  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  @Test
  void aHitRunsNoScriptAndWritesNothing() throws IOException {
    try (RedisProxy proxy = new RedisProxy(ClientFixture.REDIS)) {
      FreshCache<Integer, String> cache =
          fixture.withTuning(proxy.uri(), "max-staleness: 10m").cache(HeldLoader.released());
      cache.get(1);
      proxy.takeCommands();

      assertThat(cache.read(1).source()).isEqualTo(Source.REDIS);

      assertThat(proxy.takeCommands()).isIn(List.of("GET"), List.of("HMGET", "GET"));
    }
  }

  @Test
  void valuesAndAbsenceHaveTheirOwnTtlsPlusJitter() {
    FreshCache<Integer, String> cache =
        fixture
            .withTuning("ttl: 10h, absent-ttl: 1h, jitter: 20%, max-staleness: 10m")
            .cache(id -> id == 0 ? null : "value");

    fixture.time.randomValue = 0;
    cache.get(1);
    fixture.time.randomValue = 0.5;
    cache.get(2);
    cache.get(0);

    assertThat(
            Stream.of(1, 2, 0)
                .map(
                    id ->
                        Math.round(
                            Long.parseLong(ClientFixture.REDIS.call("TTL", fixture.redisKey(id)))
                                / 60.0)))
        .containsExactly(600L, 660L, 66L);
    assertThat(cache.read(0))
        .extracting(Read::value, Read::source)
        .containsExactly(Optional.empty(), Source.REDIS);
  }

  @Test
  void anEntryNearItsEndIsRefreshedOnceInTheBackgroundWhileReadsAreHits() {
    HeldLoader refresher = new HeldLoader();
    fixture.withTuning("ttl: 1h, jitter: 0%, beta: 100, max-staleness: 1d");
    fixture
        .cache(
            id -> {
              fixture.time.advance(Duration.ofSeconds(2));
              return "first";
            })
        .get(1);
    List<FreshCache<Integer, String>> caches =
        List.of(fixture.cache(refresher), fixture.cache(refresher));
    fixture.time.advance(Duration.ofMinutes(55));

    // The lead is 2 s x 100 x -ln(1 - chance): about 140 s, then 920 s, against the 300 s left.
    assertThat(caches.get(0).get(1)).contains("first");
    assertThat(caches.get(0).get(1)).contains("first");
    assertThat(ClientFixture.REDIS.call("GETRANGE", fixture.redisKey(1), "0", "0"))
        .isNotEqualTo("L");
    fixture.time.randomValue = 0.99;
    caches.forEach(cache -> assertThat(cache.get(1)).contains("first"));
    refresher.awaitCalls(1);
    caches.forEach(cache -> assertThat(cache.get(1)).contains("first"));
    refresher.release();

    await().until(() -> caches.get(1).get(1), Optional.of("load 1")::equals);
    assertThat(refresher.calls).hasValue(1);
  }

  @Test
  void aLargeValueIsStoredCompressed() {
    String large = "la ".repeat(100_000);
    FreshCache<Integer, String> cache = fixture.withTuning("max-staleness: 10m").cache(id -> large);
    cache.get(1);

    assertThat(Integer.parseInt(ClientFixture.REDIS.call("STRLEN", fixture.redisKey(1))))
        .isLessThan(3_000);
    assertThat(cache.read(1))
        .extracting(Read::value, Read::source)
        .containsExactly(Optional.of(large), Source.REDIS);
  }

  @Test
  void anEntryThatIsDamagedOrThatTheCodecRefusesIsLoadedAgain() {
    FreshCache<Integer, String> texts =
        fixture.withTuning("max-staleness: 10m").cache(HeldLoader.released());
    texts.get(1);
    ClientFixture.REDIS.call("APPEND", fixture.redisKey(1), "x");
    assertThat(texts.get(1)).contains("load 2");

    FreshCache<Integer, Long> numbers =
        fixture.client().cache("c", Integer.class, Codec.json(Long.class)).loadWith(id -> 7L);

    assertThat(numbers.get(1)).contains(7L);
    assertThat(numbers.read(1).source()).isEqualTo(Source.REDIS);
  }
}
