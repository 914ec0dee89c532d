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
  final ClientFixture fixture =
      new ClientFixture()
          .withTuning("max-staleness: 10m, clock-skew: 1m, load-timeout: 1h, ttl: 1d");

  private final ClientFixture.SteppedTime time = fixture.time;

  @Test
  void withoutAMarkAnEntryLastsForTheBoundLessTheSkew() {
    FreshCache<Integer, String> cache = fixture.cache(HeldLoader.released());
    Read<String> loaded = cache.read(1);

    time.advance(Duration.ofMinutes(8));
    assertThat(cache.read(1).asOf()).isEqualTo(loaded.asOf().minusSeconds(60));
    time.advance(Duration.ofMinutes(1));
    assertThat(cache.get(1)).contains("load 2");
  }

  @Test
  void aMarkAdvancesAnEntryOfItsGenerationUntilItStops() {
    fixture.writeMark(time.now());
    FreshCache<Integer, String> cache = fixture.cache(HeldLoader.released());
    cache.get(1);

    time.advance(Duration.ofHours(1));
    long marked = time.now();
    fixture.writeMark(marked);
    assertThat(cache.read(1).asOf()).isEqualTo(Instant.ofEpochMilli(marked).minusSeconds(60));
    time.advance(Duration.ofMinutes(9));
    assertThat(cache.get(1)).contains("load 2");
  }

  @Test
  void aMarkFromFurtherAheadThanTheSkewProvesNothing() {
    fixture.writeMark(time.now() + Duration.ofDays(1).toMillis());
    FreshCache<Integer, String> cache = fixture.cache(HeldLoader.released());
    cache.get(1);

    time.advance(Duration.ofMinutes(10));

    assertThat(cache.get(1)).contains("load 2");
  }

  @Test
  void getFreshLoadsUntilAMarkHasPassedTheCommitOnAnyClock() {
    fixture.writeMark(time.now());
    FreshCache<Integer, String> cache = fixture.cache(HeldLoader.released());
    cache.get(1);
    Instant committed = Instant.ofEpochMilli(time.now());

    time.advance(Duration.ofSeconds(90));
    fixture.writeMark(time.now());
    assertThat(cache.getFresh(1, committed)).contains("load 2");
    time.advance(Duration.ofSeconds(31));
    fixture.writeMark(time.now());
    assertThat(cache.getFresh(1, committed)).contains("load 2");
    assertThat(cache.getFresh(1, Instant.MIN)).contains("load 2");
    assertThat(cache.getFresh(1, Instant.MAX)).contains("load 3");
  }

  @Test
  void aReaderDoesNotAcceptALoadThatBeganTooLongBeforeIt() throws Exception {
    HeldLoader loader = new HeldLoader();
    FreshCache<Integer, String> cache = fixture.cache(loader);
    Future<Optional<String>> first = fixture.startReads(1, () -> cache.get(1)).get(0);
    loader.awaitCalls(1);
    time.advance(Duration.ofMinutes(11));
    Future<Optional<String>> late = fixture.startReads(1, () -> cache.get(1)).get(0);

    loader.release();

    assertThat(first.get()).contains("load 1");
    assertThat(late.get()).contains("load 2");
  }

  @Test
  void invalidateRevokesALoadThatIsUnderWayAndLaterReadersDoNotJoinIt() throws Exception {
    HeldLoader loader = new HeldLoader();
    FreshCache<Integer, String> cache = fixture.cache(loader);
    Future<Optional<String>> first = fixture.startReads(1, () -> cache.get(1)).get(0);
    loader.awaitCalls(1);

    cache.invalidate(1);
    Future<Optional<String>> later = fixture.startReads(1, () -> cache.get(1)).get(0);
    loader.awaitCalls(2);
    loader.release();

    assertThat(List.of(first.get(), later.get(), cache.get(1)))
        .extracting(Optional::orElseThrow)
        .containsExactly("load 1", "load 2", "load 2");
  }

  @ParameterizedTest
  @EnumSource(names = {"NEAR", "REDIS"})
  void serveStaleFlagsWhatIsPastTheBoundButHonoursGetFreshAndInvalidations(Source source) {
    fixture.withTuning(
        "when-behind: serve-stale, near: " + (source == Source.NEAR ? "all" : "off"));
    fixture.writeMark(time.now());
    FreshCache<Integer, String> cache = fixture.cache(HeldLoader.released());
    cache.get(1);
    time.advance(Duration.ofSeconds(30));

    assertThat(ClientFixture.awaitReadFrom(source, cache, 1))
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
    fixture
        .withTuning(redis.uri(), "max-staleness: 10m, ttl: 1d")
        .writeMark(redis.primary(), time.now());
    FreshCache<Integer, String> cache = fixture.cache(HeldLoader.released());
    cache.get(1);
    await()
        .until(() -> redis.replica().call("GETRANGE", fixture.redisKey(1), "0", "0"), "\1"::equals);
    time.stopTicks();

    redis.failOverLosing(
        () -> {
          redis.primary().call("UNLINK", fixture.redisKey(1));
          time.advance(Duration.ofHours(1));
          fixture.writeMark(redis.primary(), time.now());
          // The client learns the new mark, which stays recent since the ticks stand still.
          cache.get(2);
        });

    assertThat(ClientFixture.awaitReadFrom(Source.REDIS, cache, 1).value().orElseThrow())
        .isNotEqualTo("load 1");
    redis.kill();
  }

  @Test
  void aLoaderMayNotReadAnotherCache() {
    FreshCache<Integer, String> inner = fixture.cache(HeldLoader.released());
    FreshCache<Integer, String> outer = fixture.cache(id -> inner.get(id + 1).orElseThrow());

    assertThatThrownBy(() -> outer.get(1))
        .cause()
        .hasMessageContaining("Loaders must read the database");
  }
}
