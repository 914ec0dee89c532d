package dev.freshet.warmer;

import static dev.freshet.warmer.WarmerFixture.REDIS;
import static dev.freshet.warmer.WarmerFixture.ids;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.FreshCache;
import dev.freshet.client.SettingsException;
import dev.freshet.warmer.internal.OrphanSweepScheduler;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One run of a warmer that an application embeds. */
class WarmerIT {
  @RegisterExtension final WarmerFixture app = new WarmerFixture();

  @Test
  void itLoadsWhatIsMissingSoThatReadersHit() throws Exception {
    FreshCache<Integer, String> cache = app.withTuning("").cache();
    app.writeMark(1);
    cache.getAll(ids(10));

    assertThat(warm(cache, ids(100))).hasToString("90 loaded, 10 skipped, 0 failed");

    assertThat(cache.getAll(ids(100))).hasSize(100).containsEntry(99, "page 99");
    assertThat(app.loaded).containsExactlyInAnyOrderElementsOf(ids(100));
  }

  @Test
  void aChangeDuringABatchsLoadKeepsThatKeyOut() throws Exception {
    app.withTuning("").writeMark(1);

    warm(app.cache(batch -> REDIS.call("UNLINK", app.key(1))), ids(2));

    assertThat(REDIS.call("KEYS", "app:c:????????:?")).isEqualTo(app.key(0));
  }

  @Test
  void noHundredthOfTheJitterWindowHoldsAFiftiethOfTheExpiries() throws Exception {
    app.withTuning("ttl: 1000m, jitter: 10%, warm: {rate: off}").writeMark(1);
    long windowStart = System.currentTimeMillis() + Duration.ofMinutes(1_000).toMillis();

    warm(app.cache(), ids(20_000));

    String expiries =
        "local at = {} for i, key in ipairs(redis.call('KEYS', 'app:c:*')) do at[i] ="
            + " redis.call('PEXPIRETIME', key) end return at";
    Map<Long, Long> byMinute =
        REDIS
            .call("EVAL", expiries, "0")
            .lines()
            .collect(
                groupingBy(
                    at -> (Long.parseLong(at) - windowStart) / 60_000, Collectors.counting()));
    assertThat(byMinute.keySet()).allMatch(minute -> minute >= 0 && minute <= 101);
    assertThat(Collections.max(byMinute.values())).isBetween(200L, 400L);
  }

  @Test
  void aKeyThatFailsIsCountedAndKeepsNoOtherOut() throws Exception {
    app.withTuning("").writeMark(1);
    FreshCache<Integer, String> cache = app.cache(batch -> assertThat(batch).doesNotContain(3));

    assertThat(warm(cache, ids(100))).hasToString("99 loaded, 0 skipped, 1 failed");
  }

  @Test
  void aLoaderThatAlwaysFailsEndsTheRunWithoutItsWordsInTheMessage() throws Exception {
    app.withTuning("").writeMark(1);
    FreshCache<Integer, String> cache =
        app.open()
            .loadWith(
                id -> {
                  throw new IOException("a row's secret");
                });
    PacedBatchLoader<Integer> batchLoader =
        new PacedBatchLoader<>(
            WarmerFixture.warmable(cache), OptionalInt.empty(), 0, progress -> {});

    assertThatThrownBy(() -> batchLoader.load(ids(10_000), time -> {}))
        .isInstanceOf(WarmingException.class)
        .hasMessageContaining("loads keep failing")
        .hasMessageNotContaining("secret");
  }

  @Test
  void itLoadsNothingWhileRedisIsFullAndThenGoesOn() throws Exception {
    FreshCache<Integer, String> cache = app.withTuning("").cache();
    app.writeMark(1);
    REDIS.call("CONFIG", "SET", "maxmemory", "1");

    app.warmer().add(cache, ids(100)).start();

    await().until(() -> REDIS.call("INFO", "errorstats").contains("OOM"));
    assertThat(app.loaded).isEmpty();
    REDIS.call("CONFIG", "SET", "maxmemory", "0");
    app.awaitRun(100);
  }

  @Test
  void entriesWithoutATtlStayUntilASweepFindsTheirGenerationOrDefinitionGone() throws Exception {
    FreshCache<Integer, String> cache = app.withTuning("ttl: none").cache();
    app.writeMark(1);
    warm(cache, ids(3));
    app.writeMark(2);
    warm(cache, ids(1));
    REDIS.call("COPY", app.key(0), "app:c:formerly:0");
    REDIS.call("SET", "app:c:foreign:0", "another program's, and long enough for a header");

    app.closeAfterTest(new OrphanSweepScheduler(app.deployment(), app.shards()));

    await().until(() -> REDIS.call("HGET", "app::job:sweep", "ledger").matches("1 \\d+ [1-9].*"));
    assertThat(REDIS.call("KEYS", "app:c:*").lines())
        .containsExactlyInAnyOrder(app.key(0), "app:c:foreign:0");
    assertThat(REDIS.call("TTL", app.key(0))).isEqualTo("-1");
  }

  @Test
  void aCacheWithNoSourceOfKeysIsRefusedAtOnce() throws IOException {
    FreshCache<Integer, String> cache = app.withTuning("warm: true").cache();

    assertThatThrownBy(() -> app.warmer().add(cache))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("caches.c.warm: needs `top`");
  }

  private WarmingProgress warm(FreshCache<Integer, String> cache, List<Integer> keys)
      throws InterruptedException {
    return app.warmer().add(cache, keys).warm(cache, progress -> {});
  }
}
