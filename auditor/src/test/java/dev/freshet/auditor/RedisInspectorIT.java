package dev.freshet.auditor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingNodeConverter;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RedisInspectorIT {
  private static final String FILL =
      "for i = 1, ARGV[1] do redis.call('SET', KEYS[1] .. i, 'v') end";

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void everyKeyIsCounted_andTheTenLargestAreListedLargestFirst() {
    RedisServer redis = sandbox.redis();
    redis.call("EVAL", FILL, "1", "small:", "500");
    redis.call("SETRANGE", "large", "100000", "x");
    redis.call("SETRANGE", "huge\u001b[2J", "6000000", "x");

    InspectionReport report = inspect(redis);

    assertThat(report.shards().get(0).keys()).isEqualTo(502);
    assertThat(report.shards().get(0).bytes()).isGreaterThan(6_100_000);
    assertThat(report.bigKeys())
        .extracting(InspectionReport.BigKey::key)
        .hasSize(10)
        .startsWith("huge\\u001b[2J", "large");
    assertThat(report.problems())
        .singleElement()
        .asString()
        .startsWith("The string huge\\u001b[2J takes");
    assertThat(report.slots()).isEmpty();
  }

  @Test
  void slowCommandsAreGroupedByName_withoutTheirArguments() {
    RedisServer redis = sandbox.redis();
    redis.call("CONFIG", "SET", "slowlog-log-slower-than", "0");
    redis.call("echo", "a secret");
    redis.call("ECHO", "a secret");

    InspectionReport report = inspect(redis);

    assertThat(report.slowCommands())
        .extracting(InspectionReport.SlowCommand::command, InspectionReport.SlowCommand::count)
        .contains(tuple("ECHO", 2));
    assertThat(report.slowCommands())
        .extracting(InspectionReport.SlowCommand::command)
        .as("the inspector's own scan")
        .doesNotContain("SCAN");
    assertThat(report.toString()).doesNotContain("a secret");
  }

  @Test
  void adviceFollowsTheServersSettings() {
    RedisServer redis = sandbox.redis();
    redis.call(
        "CONFIG",
        "SET",
        "maxmemory",
        "1gb",
        "maxmemory-policy",
        "volatile-lfu",
        "lazyfree-lazy-eviction",
        "yes",
        "lazyfree-lazy-expire",
        "yes");
    assertThat(inspect(redis).advice()).isEmpty();

    redis.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "lazyfree-lazy-expire", "no");
    assertThat(inspect(redis).advice())
        .satisfiesExactly(
            first -> assertThat(first).startsWith("Prefer a volatile-*"),
            second -> assertThat(second).startsWith("Set lazyfree-lazy-expire yes"));
  }

  @Test
  void whatTheServerRefusesToTellIsUnknownAndNotZero() {
    RedisServer redis = sandbox.redis();
    redis.call("MSET", "a", "v", "b", "v");
    redis.call("ACL", "SETUSER", "default", "-memory", "-config", "-slowlog", "-info");

    InspectionReport report = inspect(redis);

    assertThat(report.shards())
        .containsExactly(
            new InspectionReport.ShardMemory("127.0.0.1:" + redis.port(), 2, null, Map.of()));
    assertThat(report.problems()).isEmpty();
    assertThat(report.advice()).singleElement().asString().contains("MEMORY USAGE is refused");
  }

  @Test
  void aPileUpIsFoundInACluster_evenWhileAnotherShardFails() {
    List<RedisServer> cluster = sandbox.redisCluster(2);
    RedisServer first = cluster.get(0);
    // This tag's slot is 3300, which the first shard owns.
    first.call("EVAL", FILL, "1", "{b}:", "1500");
    cluster.get(1).call("ACL", "SETUSER", "default", "-scan");

    InspectionReport report = inspect(first);

    assertThat(report.slots())
        .extracting(
            InspectionReport.SlotMemory::slot,
            InspectionReport.SlotMemory::keys,
            InspectionReport.SlotMemory::tag)
        .containsExactly(tuple(3300, 1_500L, "b"));
    assertThat(report.problems())
        .satisfiesExactlyInAnyOrder(
            failure ->
                assertThat(failure)
                    .startsWith("The shard 127.0.0.1:" + cluster.get(1).port() + " fails"),
            pileUp -> assertThat(pileUp).contains("Slot 3300", "1500 keys", "{b}"));
  }

  private static InspectionReport inspect(RedisServer server) {
    Map<String, ?> settings =
        Map.of(
            "name",
            "shop",
            "redis",
            Map.of("uri", server.uri(), "timeout", "20s"),
            "caches",
            Map.of("item", Map.of("table", "t")));
    try (ShardRouter shards =
        new ShardRouter(DeploymentSettings.read(SettingNodeConverter.open(settings)))) {
      return RedisInspector.inspect(shards, 1_000_000);
    }
  }
}
