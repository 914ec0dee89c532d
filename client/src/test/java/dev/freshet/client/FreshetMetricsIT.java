package dev.freshet.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.sandbox.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FreshetMetricsIT {
  @RegisterExtension final ClientFixture fixture = new ClientFixture();
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final RedisServer redis = ClientFixture.SANDBOX.redis();

  @Test
  void readsAreCountedBySourceWithTheAgeOfTheirAsOf() {
    FreshCache<Integer, String> cache =
        open("near: all, when-behind: serve-stale, max-staleness: 30s", id -> "v");
    cache.get(1);
    fixture.time.advance(Duration.ofSeconds(40));
    IntStream.range(0, 3).forEach(read -> cache.get(1));

    // Redis may announce the lease only after the second read has reserved its slot. The third read
    // then goes to Redis too.
    assertThat(
            Stream.of("loader", "redis", "near")
                .map(source -> count("reads", "source", source))
                .toList())
        .isIn(List.of(1.0, 1.0, 2.0), List.of(1.0, 2.0, 1.0));
    assertThat(count("reads.stale")).isEqualTo(3);
    assertThat(meters.get("freshet.asof.age").timeGauge().value(SECONDS)).isBetween(40.0, 100.0);
    fixture.time.advance(Duration.ofSeconds(20));
    assertThat(meters.get("freshet.asof.age").timeGauge().value()).isZero();
  }

  @Test
  void loadsAreCountedByOutcomeAndRefusedFillsByReason() {
    FreshCache<Integer, String> cache =
        open(
            "",
            id ->
                switch (id) {
                  case 1 -> redis.call("FLUSHALL");
                  case 2 -> redis.call("CONFIG", "SET", "maxmemory", "1");
                  case 3 -> "v";
                  default -> throw new IOException();
                });

    cache.get(1);
    assertThatThrownBy(() -> cache.get(0)).isInstanceOf(LoadFailedException.class);
    cache.get(2);
    redis.process().kill();
    cache.get(3);

    assertThat(
            Stream.of("invalidated", "full", "unavailable")
                .map(reason -> count("fills.refused", "reason", reason)))
        .containsExactly(1.0, 1.0, 1.0);
    assertThat(
            Stream.of("success", "failure")
                .map(
                    outcome ->
                        meters
                            .get("freshet.loads")
                            .tag("outcome", outcome)
                            .functionTimer()
                            .count()))
        .containsExactly(3.0, 1.0);
  }

  private FreshCache<Integer, String> open(String tuning, Loader<Integer, String> loader) {
    Freshet client = fixture.withTuning(redis.uri(), tuning).client();
    new FreshetMetrics(client).bindTo(meters);
    return client.cache("c", Integer.class, Codec.string()).loadWith(loader);
  }

  private double count(String name, String... tags) {
    return meters.get("freshet." + name).tag("cache", "c").tags(tags).functionCounter().count();
  }
}
