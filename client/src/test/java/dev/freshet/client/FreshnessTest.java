package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Rule 7: one test for every read. */
class FreshnessTest {
  @RegisterExtension
  final Fleet fleet =
      new Fleet().tuned("max-staleness: 10m, clock-skew: 1m, load-timeout: 1h, ttl: 1d");

  private final Fleet.SteppedTime time = fleet.time;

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

  @Test
  void aLoaderMayNotReadAnotherCache() {
    FreshCache<Integer, String> inner = fleet.cache(HeldLoader.released());
    FreshCache<Integer, String> outer = fleet.cache(id -> inner.get(id + 1).orElseThrow());

    assertThatThrownBy(() -> outer.get(1))
        .cause()
        .hasMessageContaining("Loaders must read the database");
  }
}
