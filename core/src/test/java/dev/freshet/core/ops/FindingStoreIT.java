package dev.freshet.core.ops;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.ShopSettings;
import dev.freshet.core.ops.LoadCounterId.LoadMeasure;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FindingStoreIT {
  private static final String KEY = "shop::findings";
  private static final LoadCounterId LOADS = new LoadCounterId("a", LoadMeasure.LOADS);
  private static final long WINDOW = WindowedCount.WINDOW.toMillis();

  @AutoClose private static final Sandbox sandbox = new Sandbox();
  private static final RedisServer redis = sandbox.redis();

  @AutoClose private final ShardRouter shards = ShopSettings.on(redis, Duration.ofSeconds(20));
  private final ShardConnection link = shards.connectionFor(new byte[0]).join();

  @BeforeEach
  void clear() {
    redis.call("DEL", KEY);
  }

  @Test
  void anyNameSurvivesAndALongOneIsCut() {
    String odd = "a b+%20\n\0\"ü.";
    FindingStore.add(link, Map.of(table(odd), 2L, table("x".repeat(5_000)), 1L)).join();

    assertThat(FindingStore.read(link).join()).containsOnlyKeys(table(odd), table("x".repeat(200)));
    assertThat(Long.parseLong(redis.call("TTL", KEY))).isPositive();
  }

  @Test
  void anAdditionKeepsTheTotalAndDropsOldWindows() {
    for (int windowsAgo = 0; windowsAgo < 4; windowsAgo++) {
      WindowedCount before =
          new WindowedCount(100, System.currentTimeMillis() - windowsAgo * WINDOW, 20, 30);
      redis.call("HSET", KEY, "1 a LOADS", "100 " + before.lastMs() + " 20 30");
      FindingStore.add(link, Map.of(LOADS, 1L)).join();

      WindowedCount after = FindingStore.read(link).join().get(LOADS);
      assertThat(after.total()).isEqualTo(101);
      assertThat(after.recentAt(after.lastMs())).isEqualTo(before.recentAt(after.lastMs()) + 1);
    }
  }

  @Test
  void aCountIsRecentForTwoWindows() {
    WindowedCount count = new WindowedCount(100, 7 * WINDOW + 5, 20, 30);

    assertThat(IntStream.of(7, 8, 9).mapToObj(window -> count.recentAt(window * WINDOW + 9)))
        .containsExactly(50L, 20L, 0L);
  }

  @Test
  void anIdleCounterIsDeleted() {
    redis.call("HSET", KEY, "1 gone LOADS", "1 100 1 0");
    FindingStore.add(link, Map.of(LOADS, 1L)).join();

    assertThat(redis.call("HKEYS", KEY)).isEqualTo("1 a LOADS");
  }

  @Test
  void aFullHashStillTakesNewCounters() {
    FindingStore.add(
            link,
            IntStream.range(0, FindingStore.MAX_COUNTERS + 100)
                .boxed()
                .collect(toMap(i -> table("t" + i), i -> 1L)))
        .join();
    FindingStore.add(link, Map.of(LOADS, 1L)).join();

    assertThat(FindingStore.read(link).join())
        .hasSize(FindingStore.MAX_COUNTERS)
        .containsKey(LOADS);
  }

  private static LoadCounterId table(String name) {
    return new LoadCounterId(
        "a", LoadMeasure.FINDING, new LoadFinding(FindingKind.BY_ROW, name, ""));
  }
}
