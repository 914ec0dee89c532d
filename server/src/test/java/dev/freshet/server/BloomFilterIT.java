package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Source;
import dev.freshet.sandbox.RedisSentinel;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.TrafficGenerator;
import dev.freshet.server.wiring.RoleName;
import dev.freshet.server.wiring.RunningPipeline;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** No row that exists is denied past the bound, whatever befalls the filter. */
class BloomFilterIT {
  private static final String CACHE =
      "item: {table: item, bloom: true, max-staleness: 1s, hot-above: off}";
  private static final Duration BOUND = Duration.ofSeconds(1);
  private static final RoleName[] ROLES = {
    RoleName.CDC_CONSUMER, RoleName.INVALIDATOR, RoleName.WARMER
  };

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  /** When the insert of each new row had returned, by its id. */
  private final Map<Integer, Instant> inserted = new ConcurrentHashMap<>();

  private final AtomicInteger absentIds = new AtomicInteger();

  @Test
  void absentIdsReachNeitherTheDatabaseNorRedisAndNewKeysAreKnown() {
    RedisServer redis = SharedServers.SANDBOX.redis();
    deployment
        .on(redis)
        .create(DeploymentFixture.ITEMS, CACHE.replace("1s", "10m, near: all"))
        .start(ROLES);
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    await().until(() -> redis.call("KEYS", "*::filter:*[0-9]").lines().count() == 16);

    assertThat(items.getAll(IntStream.range(1, 5_000).boxed().toList())).containsOnlyKeys(1, 2);
    assertThat(redis.call("KEYS", deployment.name + ":item:*").lines()).hasSize(2);
    assertThat(items.read(3).source()).isEqualTo(Source.FILTER);
    Reads.awaitNearHit(items, 1);
    assertThat(redis.call("INFO", "stats")).containsPattern("tracking_total_keys:\\d\\s");

    deployment.sql("insert into item values (3, 'three'); update item set id = 4 where id = 2");
    assertThat(items.getFresh(3, Instant.now())).isPresent();
    deployment.awaitCaughtUp();
    assertThat(items.getAll(List.of(1, 2, 3, 4))).containsOnlyKeys(1, 3, 4);
  }

  @Test
  void aFilterThatNoMarkVouchesForDeniesNothingEvenWhereStaleEntriesWillDo() {
    deployment
        .create(DeploymentFixture.ITEMS, CACHE.replace("}", ", when-behind: serve-stale}"))
        .start(ROLES);
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    awaitDenials(items);
    deployment.stop();

    deployment.sql("insert into item values (3, 'three')");
    Instant due = Instant.now().plus(BOUND);

    await().until(() -> Instant.now().isAfter(due));
    assertThat(items.get(3)).isPresent();
  }

  @Test
  void insertsRaceBuildsAnEvictedBlockAndAFailoverThatLosesThem() {
    RedisSentinel redis = SharedServers.SANDBOX.redisSentinel();
    deployment.closeAfterTest(redis::kill);
    // These rows make a build last, so that inserts land behind its scan.
    deployment
        .on(redis)
        .create(
            DeploymentFixture.ITEMS
                + "insert into item select n, '' from generate_series(100000, 150000) n",
            CACHE)
        .start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    try (TrafficGenerator inserts =
            new TrafficGenerator(100, List.of(deployment.pool()), this::insert);
        TrafficGenerator reads =
            new TrafficGenerator(
                200, List.of(new AtomicInteger(10)), next -> readDue(items, next));
        RunningPipeline warmer =
            RunningPipeline.start(deployment.settingsFile(), RoleName.WARMER)) {
      awaitDenials(items);

      String block = redis.primary().call("KEYS", "*::filter:*:7");
      assertThat(redis.primary().call("DEL", block)).isEqualTo("1");
      await().until(() -> redis.primary().call("EXISTS", block).equals("1"));
      awaitDenials(items);

      redis.failOverLosing(() -> inserts.awaitMore(100));
      awaitDenials(items);
      inserts.awaitMore(150);
    }

    deployment.awaitCaughtUp();
    redis
        .replica()
        .call(
            "EVAL",
            "for _, key in ipairs(redis.call('KEYS', '*:item:*+:*')) do if not key:find('::') then"
                + " redis.call('DEL', key) end end",
            "0");
    awaitDenials(items);
    assertThat(items.getAll(inserted.keySet())).hasSameSizeAs(inserted);
  }

  @Test
  void aClustersFilterThatFillsUpIsBuiltLarger() {
    List<RedisServer> cluster = deployment.onCluster();
    deployment.create(DeploymentFixture.ITEMS, CACHE.replace("1s", "10m")).start(ROLES);
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    awaitDenials(items);

    deployment.sql("insert into item select n, '' from generate_series(10, 40009) n");
    deployment.awaitCaughtUp();

    awaitDenials(items);
    assertThat(items.getAll(IntStream.range(35_000, 40_000).boxed().toList())).hasSize(5_000);
    assertThat(cluster).allMatch(node -> node.callCount("bitop") >= 32);
  }

  private void insert(DataSource pool) {
    int id = 10 + inserted.size();
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute("insert into item values (" + id + ", '')");
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    inserted.put(id, Instant.now());
  }

  /**
   * Each row is first read when the bound has passed, so that no entry stands before the filter.
   */
  private void readDue(FreshCache<Integer, JsonNode> items, AtomicInteger next) {
    if (inserted.getOrDefault(next.get(), Instant.MAX).isBefore(Instant.now().minus(BOUND))) {
      assertThat(items.get(next.getAndIncrement())).isPresent();
    }
  }

  /** Waits until the filter denies 99 of 100 ids that nobody has read before. */
  private void awaitDenials(FreshCache<Integer, JsonNode> items) {
    await()
        .until(
            () ->
                Stream.generate(() -> items.read(absentIds.decrementAndGet()).source())
                        .limit(100)
                        .filter(Source.FILTER::equals)
                        .count()
                    >= 99);
  }
}
