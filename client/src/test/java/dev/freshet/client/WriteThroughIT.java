package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No pipeline runs, so only the write itself can make a read right. */
class WriteThroughIT {
  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  private final AtomicReference<String> row = new AtomicReference<>("old");

  @ParameterizedTest
  @ValueSource(strings = {"near: off", "near: all", "near: all, when-behind: serve-stale"})
  void laterReadsReflectAWriteEvenIfRedisKeepsTheOldEntry(String tuning) {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    fixture
        .withTuning(redis.uri(), "max-staleness: 10m, " + tuning)
        .writeMark(redis, fixture.time.now());
    FreshCache<Integer, String> cache = fixture.cache(id -> row.get());
    Source hit = tuning.contains("off") ? Source.REDIS : Source.NEAR;
    List.of(1, 2, 3).forEach(id -> ClientFixture.awaitReadFrom(hit, cache, id));
    redis.call("ACL", "SETUSER", "default", "-unlink");

    cache.write(1, () -> row.set("new"));
    cache.write(2, () -> {});

    assertThat(cache.get(1)).contains("new");
    assertThat(cache.getAll(List.of(2, 3))).isEqualTo(Map.of(2, "new", 3, "old"));
    assertThat(cache.read(3).source()).isEqualTo(hit);
    assertThat(ClientFixture.awaitReadFrom(hit, cache, 1).value()).contains("new");
    redis.process().kill();
  }

  @Test
  void aFlushThatRedisRefusesStillHoldsInThisProcess() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    fixture
        .withTuning(redis.uri(), "max-staleness: 10m, near: all")
        .writeMark(redis, fixture.time.now());
    FreshCache<Integer, String> cache = fixture.cache(id -> row.get());
    ClientFixture.awaitReadFrom(Source.NEAR, cache, 1);
    redis.call("ACL", "SETUSER", "default", "-evalsha", "-eval");
    row.set("new");

    assertThatThrownBy(cache::invalidateAll).isInstanceOf(UnavailableException.class);

    assertThat(cache.get(1)).contains("new");
    redis.process().kill();
  }

  @Test
  void otherProcessesSeeItAtOnceWhileRedisWorks() {
    fixture.withTuning("max-staleness: 10m");
    FreshCache<Integer, String> other = fixture.cache(id -> row.get());
    ClientFixture.awaitReadFrom(Source.REDIS, other, 1);

    String result = fixture.cache(id -> row.get()).write(1, () -> row.getAndSet("new"));

    assertThat(result).isEqualTo("old");
    assertThat(other.get(1)).contains("new");
  }

  @Test
  void withRedisDownAReadJoinsNoLoadFromBeforeAWriteThatThrew() throws Exception {
    fixture.withTuning("redis://127.0.0.1:" + Sandbox.freePort(), "max-staleness: 10m");
    HeldLoader loader = new HeldLoader();
    FreshCache<Integer, String> cache = fixture.cache(loader);
    CompletableFuture<Optional<String>> earlier = cache.getAsync(1);
    loader.awaitCalls(1);

    assertThatThrownBy(
            () ->
                cache.write(
                    1,
                    () -> {
                      throw new SQLException("the commit may have happened");
                    }))
        .isInstanceOf(SQLException.class);
    Future<Optional<String>> later = fixture.startReads(1, () -> cache.get(1)).get(0);
    loader.release();

    assertThat(earlier.join()).contains("load 1");
    assertThat(later.get()).contains("load 2");
  }
}
