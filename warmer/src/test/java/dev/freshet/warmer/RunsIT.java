package dev.freshet.warmer;

import static dev.freshet.warmer.WarmerFixture.REDIS;
import static dev.freshet.warmer.WarmerFixture.ids;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.FreshCache;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.TopKeyRanking;
import dev.freshet.core.key.EntryName;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.RedisProxy;
import dev.freshet.warmer.internal.keys.DatabaseKeyScan;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When runs happen in the background, and who does them. */
class RunsIT {
  @RegisterExtension final WarmerFixture app = new WarmerFixture();

  @Test
  void aRunWaitsForAMarkAndFlushesDuringItCauseOneMore() throws IOException {
    AtomicInteger generation = new AtomicInteger(1);
    FreshCache<Integer, String> cache =
        app.withTuning("")
            .cache(
                batch -> {
                  if (generation.get() < 4) {
                    app.writeMark(generation.incrementAndGet());
                  }
                });
    app.warmer().add(cache, ids(1_000)).start();
    await().until(() -> REDIS.callCount("hmget") >= 2);
    assertThat(app.loaded).isEmpty();

    app.writeMark(1);

    await().until(() -> app.jobState().streak() == 1 && app.jobState().finishedAt() != 0);
    assertThat(app.loaded.size()).as("only flushed entries load again").isBetween(1_001, 1_200);
    app.loaded.clear();
    cache.getAll(ids(1_000));
    assertThat(app.loaded).isEmpty();
  }

  @Test
  void theTopKeysAreWarmedAgainThoughRedisHasLostTheRanking() throws IOException {
    app.withTuning("warm: {top: 2}").writeMark(1);
    Map<EntryName, Long> reads =
        LongStream.of(5, 6, 7)
            .boxed()
            .collect(toMap(id -> EntryName.of(app.fingerprint(), List.of("" + id)), id -> id));
    TopKeyRanking.write(
            app.shards(), app.fingerprint(), 0, new KeyCounts(0, System.currentTimeMillis(), reads))
        .join();
    app.warmer().add(app.cache()).start();
    app.awaitRun(2);

    REDIS.call("FLUSHALL");
    app.writeMark(2);

    app.awaitRun(4);
    assertThat(app.loaded).containsExactlyInAnyOrder(6, 7, 6, 7);
  }

  @Test
  void aJobWhoseHolderFellSilentIsResumedFromItsCursorByOneOfTheOthers() throws IOException {
    Database database = WarmerFixture.POSTGRES.createDatabase("app");
    database.execute("create table t as select generate_series(0, 10099) id");
    app.withTuning("warm: {rate: off, at-start: no}").writeMark(1);
    try (RedisProxy way = new RedisProxy(REDIS)) {
      FreshCache<Integer, String> doomed =
          app.withRedisUri(way.uri())
              .cache(
                  batch -> {
                    if (batch.contains(DatabaseKeyScan.PAGE_KEYS)) {
                      way.freezeAt("EVALSHA");
                      throw new IllegalStateException("as good as dead");
                    }
                  });
      app.warmer().add(doomed, database.dataSource()).start();
      await().until(() -> !way.droppedRequests().isEmpty());
      REDIS.call("UNLINK", app.key(0));

      app.withRedisUri(REDIS.uri()).warmer().add(app.cache(), database.dataSource()).start();
      app.warmer().add(app.cache(), database.dataSource()).start();

      app.awaitRun(10_100);
    }
    assertThat(REDIS.call("EXISTS", app.key(0)))
        .as("the first page is not done again")
        .isEqualTo("0");
  }
}
