package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.internal.hotkeys.KeyReadCounter;
import dev.freshet.client.internal.near.SampledHitCounter;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.ReadReportStream;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.sandbox.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a client counts, and what it sends. */
class CountingIT {
  private static final int PLENTY = 2_000;
  private static final EntryName HOT = new EntryName("c:hash:hot");

  @RegisterExtension final ClientFixture fleet = new ClientFixture();

  @Test
  void aBusyKeyKeepsItsPlaceAmongAMillionOthersInFixedMemory() {
    KeyReadCounter counts = new KeyReadCounter();
    for (int id = 0; id < 1_000_000; id++) {
      counts.add(new EntryName("c:hash:" + id), 1);
      if (id % 100 == 0) {
        counts.add(HOT, 1);
      }
    }

    Map<EntryName, Long> drained = counts.drain();

    assertThat(drained).hasSizeLessThanOrEqualTo(4_096);
    assertThat(drained.remove(HOT)).isBetween(9_900L, 10_000L);
    assertThat(drained.values()).containsOnly(1L);
    assertThat(counts.drain()).isEmpty();
  }

  @Test
  void twoBusyKeysWithOneHashCodeAreBothCounted() {
    KeyReadCounter counts = new KeyReadCounter();
    for (int i = 0; i < 100; i++) {
      counts.add(new EntryName("c:hash:Aa"), 1);
      counts.add(new EntryName("c:hash:BB"), 1);
    }

    assertThat(counts.drain().values()).containsExactly(100L, 100L);
  }

  @Test
  void fewNearHitsAreCountedExactlyAndManyFairly() {
    SampledHitCounter hits = new SampledHitCounter() {};

    assertThat(count(hits, 30)).isEqualTo(30);
    assertThat(IntStream.range(0, 1_000).map(period -> count(hits, 1_000)).sum())
        .isBetween(950_000, 1_050_000);
    assertThat(IntStream.range(0, 1_000).map(period -> count(hits, 10_000)).sum())
        .as("a rough count")
        .isBetween(9_000_000, 11_000_000);
  }

  @Test
  void readsOfEverySourceAreReported() {
    fleet.time.stopClock();
    FreshCache<Integer, String> cache =
        fleet.tuned("near: all, max-staleness: 10m, hot-above: 1000").cache(HeldLoader.released());
    ShardConnection link = fleet.shards().linkFor(new byte[0]).join();
    ReadReportStream.take(link, Runnable::run).join();

    assertThat(Stream.generate(() -> cache.read(1).source()).limit(25))
        .contains(Source.LOADER, Source.REDIS, Source.NEAR);
    cache.invalidate(1);

    List<KeyCounts> reports = new ArrayList<>();
    await()
        .untilAsserted(
            () -> {
              reports.addAll(ReadReportStream.take(link, Runnable::run).join());
              assertThat(
                      reports.stream()
                          .flatMap(report -> report.counts().values().stream())
                          .mapToLong(Long::longValue)
                          .sum())
                  // A read that is counted just as the counts are drained may be lost.
                  .isBetween(24L, 25L);
            });
  }

  @Test
  void aReportIsDatedByItsArrivalWhateverItsClientsClockSays() {
    ShardConnection link = fleet.tuned("").shards().linkFor(new byte[0]).join();
    ReadReportStream.take(link, Runnable::run).join();
    long before = System.currentTimeMillis();

    ReadReportStream.append(link, new KeyCounts(1_000, 1_200, Map.of(HOT, 5L))).join();

    KeyCounts taken = ReadReportStream.take(link, Runnable::run).join().get(0);
    assertThat(taken.to()).isBetween(before - 2, System.currentTimeMillis() + 2);
    assertThat(taken).isEqualTo(new KeyCounts(taken.to() - 200, taken.to(), Map.of(HOT, 5L)));
  }

  @Test
  void nearHitsOfLongAgoAreNotReportedAsNew() {
    SampledHitCounter hits = new SampledHitCounter() {};
    count(hits, 100_000);
    IntStream.range(0, 100_000).forEach(hits::countHit);

    assertThat(hits.takeHits(1_000, PLENTY)).isZero();
    assertThat(count(hits, 3)).isEqualTo(3);
  }

  @Test
  void withoutADetectorReportsLeaveNothingInRedis() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    fleet.tuned(redis.uri(), "hot-above: 1000").cache(HeldLoader.released()).get(1);

    await().until(() -> redis.calls("xadd") > 0);

    assertThat(redis.call("KEYS", "*")).isEqualTo(fleet.redisKey(1));
  }

  @Test
  void aUserWhoMayNotReportReadsOnAndIsToldOnce() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    redis.call("ACL", "SETUSER", "default", "-xadd");
    FreshCache<Integer, String> cache =
        fleet.tuned(redis.uri(), "hot-above: 1000").cache(HeldLoader.released());

    String log =
        ClientFixture.logOf(
            () ->
                await()
                    .until(
                        () ->
                            cache.read(1).source() == Source.REDIS
                                && redis
                                    .call("INFO", "errorstats")
                                    .matches("(?s).*NOPERM:count=([3-9]|\\d\\d).*")));

    assertThat(log).containsOnlyOnce("hot keys are not spread");
  }

  private static int count(SampledHitCounter hits, int times) {
    IntStream.range(0, times).forEach(hits::countHit);
    return hits.takeHits(100, PLENTY);
  }
}
