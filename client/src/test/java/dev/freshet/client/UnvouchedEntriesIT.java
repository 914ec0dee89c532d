package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.client.internal.AuditableCache;
import dev.freshet.client.internal.CacheInternals;
import dev.freshet.client.internal.NestedReadDetector;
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

  @RegisterExtension final ClientFixture fixture = new ClientFixture().withTuning(TUNING);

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
    fixture.withTuning(TUNING + ", " + tuning).writeMark(fixture.time.now());
    FreshCache<Integer, String> cache = open(fixture.client(), padding);
    loadUnvouched(cache, KEY, padding);
    Instant asOf = cache.read(KEY).asOf();
    assertThat(asOf).isBeforeOrEqualTo(Instant.ofEpochMilli(fixture.time.now()).minusSeconds(60));

    fixture.time.advance(Duration.ofSeconds(510));
    fixture.writeMark(fixture.time.now());
    assertThat(ClientFixture.awaitReadFrom(source, cache, KEY).asOf()).isEqualTo(asOf);
    assertThat(loads).hasValue(1);

    fixture.time.advance(Duration.ofSeconds(40));
    fixture.writeMark(fixture.time.now());
    assertThat(cache.read(KEY).source()).isEqualTo(Source.LOADER);
  }

  @Test
  void aFlushEndsIt() {
    fixture.writeMark(fixture.time.now());
    FreshCache<Integer, String> cache = open(fixture.client(), 0);
    loadUnvouched(cache, KEY, 0);

    fixture.writeMark(ClientFixture.REDIS, fixture.name + "::mark", "8", fixture.time.now());

    assertThat(cache.get(KEY)).contains("load 2");
  }

  @Test
  void itExpiresEvenInACacheWithoutATtl() {
    fixture.writeMark(fixture.time.now());
    loadUnvouched(open(fixture.client(), 0), KEY, 0);

    assertThat(Long.parseLong("" + ClientFixture.REDIS.call("PTTL", fixture.redisKey(1))))
        .isBetween(1L, Duration.ofMinutes(10).toMillis());
  }

  @Test
  void anAuditorPassesItOver() {
    fixture.writeMark(fixture.time.now());
    FreshCache<Integer, String> cache = open(fixture.client(), 0);
    loadUnvouched(cache, KEY, 0);

    AuditableCache<Integer> audit = CacheInternals.of(cache).auditable().orElseThrow();

    assertThat(audit.observe(KEY).join().entry()).isEmpty();
  }

  @Test
  void eachIsCountedAndTheReasonIsLoggedOnce() {
    Freshet client = fixture.client();
    MeterRegistry meters = new SimpleMeterRegistry();
    new FreshetMetrics(client).bindTo(meters);
    FreshCache<Integer, String> cache = open(client, 0);

    String log =
        ClientFixture.logOf(
            () -> {
              loadUnvouched(cache, KEY, 0);
              loadUnvouched(cache, 2, 0);
            });

    assertThat(log).containsOnlyOnce("the key is not made of");
    assertThat(
            meters
                .get("freshet.loads.unvouched")
                .tag("reason", "computed_key")
                .functionCounter()
                .count())
        .isEqualTo(2);
  }

  @Test
  void aReadIsSeenByEveryDetectorThatIsOpenOnItsThread() {
    FreshCache<Integer, String> cache = open(fixture.client(), 0);
    try (NestedReadDetector outer = NestedReadDetector.open()) {
      try (NestedReadDetector inner = NestedReadDetector.open()) {
        assertThat(inner.sawRead()).isFalse();
        cache.get(KEY);
        assertThat(inner.sawRead()).isTrue();
      }
      try (NestedReadDetector later = NestedReadDetector.open()) {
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
