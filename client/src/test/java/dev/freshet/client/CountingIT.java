package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.ReadReportStream;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.sandbox.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a client counts, and what it sends. */
class CountingIT {
  private static final EntryName HOT = new EntryName("c:hash:hot");

  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  @Test
  void readsOfEverySourceAreReported() {
    fixture.time.stopClock();
    FreshCache<Integer, String> cache =
        fixture
            .withTuning("near: all, max-staleness: 10m, hot-above: 1000")
            .cache(HeldLoader.released());
    ShardConnection link = fixture.shards().connectionFor(new byte[0]).join();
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
    ShardConnection link = fixture.withTuning("").shards().connectionFor(new byte[0]).join();
    ReadReportStream.take(link, Runnable::run).join();
    long before = System.currentTimeMillis();

    ReadReportStream.append(link, new KeyCounts(1_000, 1_200, Map.of(HOT, 5L))).join();

    KeyCounts taken = ReadReportStream.take(link, Runnable::run).join().get(0);
    assertThat(taken.to()).isBetween(before - 2, System.currentTimeMillis() + 2);
    assertThat(taken).isEqualTo(new KeyCounts(taken.to() - 200, taken.to(), Map.of(HOT, 5L)));
  }

  @Test
  void withoutADetectorReportsLeaveNothingInRedis() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    fixture.withTuning(redis.uri(), "hot-above: 1000").cache(HeldLoader.released()).get(1);

    await().until(() -> redis.callCount("xadd") > 0);

    assertThat(redis.call("KEYS", "*")).isEqualTo(fixture.redisKey(1));
  }

  @Test
  void aUserWhoMayNotReportReadsOnAndIsToldOnce() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    redis.call("ACL", "SETUSER", "default", "-xadd");
    FreshCache<Integer, String> cache =
        fixture.withTuning(redis.uri(), "hot-above: 1000").cache(HeldLoader.released());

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
}
