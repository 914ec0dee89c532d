package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.client.internal.AuditableCache;
import dev.freshet.client.internal.CacheInternals;
import dev.freshet.client.internal.CacheReadWatch;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An unvouched entry is served, and no mark advances it. */
class UnvouchedEntriesIT {
  private static final String TUNING = "max-staleness: 10m, clock-skew: 1m, ttl: none";
  private static final int KEY = 1;

  @RegisterExtension final ClientFixture fleet = new ClientFixture().tuned(TUNING);

  private final AtomicInteger loads = new AtomicInteger();

  @ParameterizedTest
  @CsvSource({
    "near: off, REDIS, 0",
    "near: all, NEAR, 0",
    "'near: off, when-behind: serve-stale', REDIS, 0",
    "'near: all, when-behind: serve-stale', NEAR, 0",
    "'near: off, compress-above: 64MiB', REDIS, 600000"
  })
  void itLastsForTheBoundThoughTheMarkMovesOn(String tuning, Source source, int padding) {
    fleet.tuned(TUNING + ", " + tuning).mark(fleet.time.now());
    FreshCache<Integer, String> cache = open(fleet.client(), padding);
    fleet.time.stopClock();
    Instant loaded = Instant.ofEpochMilli(fleet.time.now());
    loadUnvouched(cache, KEY, padding);

    fleet.time.advance(Duration.ofSeconds(510));
    fleet.mark(fleet.time.now());
    assertThat(ClientFixture.from(source, cache, KEY).asOf()).isEqualTo(loaded.minusSeconds(60));
    assertThat(loads).hasValue(1);

    fleet.time.advance(Duration.ofSeconds(40));
    fleet.mark(fleet.time.now());
    assertThat(cache.read(KEY).source()).isEqualTo(Source.LOADER);
  }

  @Test
  void aFlushEndsIt() {
    fleet.mark(fleet.time.now());
    FreshCache<Integer, String> cache = open(fleet.client(), 0);
    loadUnvouched(cache, KEY, 0);

    fleet.mark(ClientFixture.REDIS, fleet.name + "::mark", "8", fleet.time.now());

    assertThat(cache.get(KEY)).contains("load 2");
  }

  @Test
  void itExpiresEvenInACacheWithoutATtl() {
    fleet.mark(fleet.time.now());
    loadUnvouched(open(fleet.client(), 0), KEY, 0);

    assertThat(Long.parseLong("" + ClientFixture.REDIS.call("PTTL", fleet.redisKey(1))))
        .isBetween(1L, Duration.ofMinutes(10).toMillis());
  }

  @Test
  void anAuditorPassesItOver() {
    fleet.mark(fleet.time.now());
    FreshCache<Integer, String> cache = open(fleet.client(), 0);
    loadUnvouched(cache, KEY, 0);

    AuditableCache<Integer> audit = CacheInternals.of(cache).auditable().orElseThrow();

    assertThat(audit.look(KEY).join().entry()).isEmpty();
  }

  @Test
  void eachIsCountedAndTheReasonIsLoggedOnce() {
    Freshet client = fleet.client();
    MeterRegistry meters = new SimpleMeterRegistry();
    new FreshetMetrics(client).bindTo(meters);
    FreshCache<Integer, String> cache = open(client, 0);

    String log =
        ClientFixture.logOf(
            () -> {
              loadUnvouched(cache, KEY, 0);
              loadUnvouched(cache, 2, 0);
            });

    assertThat(log).containsOnlyOnce("its key is not made of");
    assertThat(
            meters
                .get("freshet.loads.unvouched")
                .tag("reason", "computed_key")
                .functionCounter()
                .count())
        .isEqualTo(2);
  }

  @Test
  void aReadIsSeenByEveryWatchThatIsOpenOnItsThread() {
    FreshCache<Integer, String> cache = open(fleet.client(), 0);
    try (CacheReadWatch outer = CacheReadWatch.open()) {
      try (CacheReadWatch inner = CacheReadWatch.open()) {
        assertThat(inner.sawRead()).isFalse();
        cache.get(KEY);
        assertThat(inner.sawRead()).isTrue();
      }
      try (CacheReadWatch later = CacheReadWatch.open()) {
        assertThat(later.sawRead()).isFalse();
      }
      assertThat(outer.sawRead()).isTrue();
    }
  }

  private FreshCache<Integer, String> open(Freshet client, int padding) {
    return client
        .cache("c", Integer.class, Codec.json(String.class))
        .loadWith(key -> "load " + loads.incrementAndGet() + " ".repeat(padding));
  }

  private void loadUnvouched(FreshCache<Integer, String> cache, int key, int padding) {
    ClientFixture.loadUnvouched(
        cache, key, "load " + loads.incrementAndGet() + " ".repeat(padding));
  }
}
