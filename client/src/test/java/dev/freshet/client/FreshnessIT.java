package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.RedisSentinel;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Rule 7: one test for every read. */
class FreshnessIT {
  @RegisterExtension
  final ClientFixture fleet =
      new ClientFixture().tuned("max-staleness: 10m, clock-skew: 1m, load-timeout: 1h, ttl: 1d");

  private final ClientFixture.SteppedTime time = fleet.time;

  @Test
  void withoutAMarkAnEntryLastsForTheBoundLessTheSkew() {
    FreshCache<Integer, String> cache = fleet.cache(HeldLoader.released());
    Read<String> loaded = cache.read(1);

    time.advance(Duration.ofMinutes(8));
    assertThat(cache.read(1).asOf()).isEqualTo(loaded.asOf().minusSeconds(60));
    time.advance(Duration.ofMinutes(1));
    assertThat(cache.get(1)).contains("load 2");
  }

  @Test
  void aMarkAdvancesAnEntryOfItsGenerationUntilItStops() {
    fleet.mark(time.now());
    FreshCache<Integer, String> cache = fleet.cache(HeldLoader.released());
    cache.get(1);

    time.advance(Duration.ofHours(1));
    long marked = time.now();
    fleet.mark(marked);
    assertThat(cache.read(1).asOf()).isEqualTo(Instant.ofEpochMilli(marked).minusSeconds(60));
    time.advance(Duration.ofMinutes(9));
    assertThat(cache.get(1)).contains("load 2");
  }

  @Test
  void aMarkFromFurtherAheadThanTheSkewProvesNothing() {
    fleet.mark(time.now() + Duration.ofDays(1).toMillis());
    FreshCache<Integer, String> cache = fleet.cache(HeldLoader.released());
    cache.get(1);

    time.advance(Duration.ofMinutes(10));

    assertThat(cache.get(1)).contains("load 2");
  }

  @Test
  void getFreshLoadsUntilAMarkHasPassedTheCommitOnAnyClock() {
    fleet.mark(time.now());
    FreshCache<Integer, String> cache = fleet.cache(HeldLoader.released());
    cache.get(1);
    Instant committed = Instant.ofEpochMilli(time.now());

    time.advance(Duration.ofSeconds(90));
    fleet.mark(time.now());
    assertThat(cache.getFresh(1, committed)).contains("load 2");
    time.advance(Duration.ofSeconds(31));
    fleet.mark(time.now());
    assertThat(cache.getFresh(1, committed)).contains("load 2");
    assertThat(cache.getFresh(1, Instant.MIN)).contains("load 2");
    assertThat(cache.getFresh(1, Instant.MAX)).contains("load 3");
  }

  @Test
  void aReaderDoesNotAcceptALoadThatBeganTooLongBeforeIt() throws Exception {
    HeldLoader loader = new HeldLoader();
    FreshCache<Integer, String> cache = fleet.cache(loader);
    Future<Optional<String>> first = fleet.start(1, () -> cache.get(1)).get(0);
    loader.awaitCalls(1);
    time.advance(Duration.ofMinutes(11));
    Future<Optional<String>> late = fleet.start(1, () -> cache.get(1)).get(0);

    loader.release();

    assertThat(first.get()).contains("load 1");
    assertThat(late.get()).contains("load 2");
  }

  @Test
  void invalidateRevokesALoadThatIsUnderWayAndLaterReadersDoNotJoinIt() throws Exception {
    HeldLoader loader = new HeldLoader();
    FreshCache<Integer, String> cache = fleet.cache(loader);
    Future<Optional<String>> first = fleet.start(1, () -> cache.get(1)).get(0);
    loader.awaitCalls(1);

    cache.invalidate(1);
    Future<Optional<String>> later = fleet.start(1, () -> cache.get(1)).get(0);
    loader.awaitCalls(2);
    loader.release();

    assertThat(List.of(first.get(), later.get(), cache.get(1)))
        .extracting(Optional::orElseThrow)
        .containsExactly("load 1", "load 2", "load 2");
  }

  @ParameterizedTest
  @EnumSource(names = {"NEAR", "REDIS"})
  void serveStaleFlagsWhatIsPastTheBoundButHonoursGetFreshAndInvalidations(Source source) {
    fleet.tuned("when-behind: serve-stale, near: " + (source == Source.NEAR ? "all" : "off"));
    fleet.mark(time.now());
    FreshCache<Integer, String> cache = fleet.cache(HeldLoader.released());
    cache.get(1);
    time.advance(Duration.ofSeconds(30));

    assertThat(ClientFixture.from(source, cache, 1))
        .extracting(Read::value, Read::isStale)
        .containsExactly(Optional.of("load 1"), true);
    assertThat(cache.getFresh(1, Instant.EPOCH)).contains("load 2");
    cache.invalidate(1);
    assertThat(cache.read(1))
        .extracting(Read::value, Read::isStale)
        .containsExactly(Optional.of("load 3"), false);
  }

  @Test
  void forget_aPromotedReplicaIsNotJudgedByTheMarkOfTheOldPrimary() {
    RedisSentinel redis = ClientFixture.SANDBOX.redisSentinel();
    fleet.tuned(redis.uri(), "max-staleness: 10m, ttl: 1d").mark(redis.primary(), time.now());
    FreshCache<Integer, String> cache = fleet.cache(HeldLoader.released());
    cache.get(1);
    await()
        .until(() -> redis.replica().call("GETRANGE", fleet.redisKey(1), "0", "0"), "\1"::equals);
    time.stop();

    redis.failOverLosing(
        () -> {
          redis.primary().call("UNLINK", fleet.redisKey(1));
          time.advance(Duration.ofHours(1));
          fleet.mark(redis.primary(), time.now());
          // The client learns the new mark, which stays recent since the ticks stand still.
          cache.get(2);
        });

    assertThat(ClientFixture.from(Source.REDIS, cache, 1).value().orElseThrow())
        .isNotEqualTo("load 1");
    redis.kill();
  }

  @Test
  void aLoaderMayNotReadAnotherCache() {
    FreshCache<Integer, String> inner = fleet.cache(HeldLoader.released());
    FreshCache<Integer, String> outer = fleet.cache(id -> inner.get(id + 1).orElseThrow());

    assertThatThrownBy(() -> outer.get(1))
        .cause()
        .hasMessageContaining("Loaders must read the database");
  }
}
