package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.RedisServer;
import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class InspectIT {
  private static final String FILL =
      "for i = 1, ARGV[2] do redis.call('SET', KEYS[1] .. i, string.rep('v', ARGV[1])) end";

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  @Test
  void findsABigKeyAPileUpAndASlowCommandOnACluster() {
    List<RedisServer> cluster = deployment.onCluster();
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    assertThat(deployment.run("inspect").status()).isZero();
    cluster.get(0).call("-c", "SETRANGE", "report\u001b[2J", "19999999", "x");
    cluster.get(0).call("-c", "EVAL", FILL, "1", "{tenant}:", "1", "3000");
    cluster
        .get(1)
        .call("CONFIG", "SET", "slowlog-log-slower-than", "0", "maxmemory-policy", "allkeys-lru");
    cluster.get(1).call("ECHO", "a secret");
    cluster.get(1).call("CONFIG", "SET", "slowlog-log-slower-than", "-1");

    DeploymentFixture.Output output = deployment.run("inspect");

    assertThat(output.status()).isEqualTo(1);
    assertThat(output.out())
        .containsPattern("The string report\\\\u001b\\[2J takes [24]\\d.\\d MB")
        .contains(
            "Slot " + cluster.get(0).call("CLUSTER", "KEYSLOT", "tenant"),
            "has 3000 keys, most under the hash tag {tenant}",
            "ECHO on 127.0.0.1:" + cluster.get(1).port(),
            cluster.get(1).port() + ": Prefer a volatile-*",
            "Set lazyfree-lazy-expire yes")
        .doesNotContain("a secret", "\u001b", "move the slots");
  }

  @Test
  void theMovesThatItAdvisesEvenOutTheShards() {
    List<RedisServer> cluster = deployment.onCluster();
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    for (int slot = 0; slot < 9; slot++) {
      String tag = "{" + tagOf(slot) + "}";
      cluster.get(0).call("EVAL", FILL, "1", tag, "10000", "200");
    }

    Matcher move =
        Pattern.compile("move the slots (\\d+)-(\\d+) \\(.*?\\) from \\S+ to 127.0.0.1:(\\d+)")
            .matcher(deployment.run("inspect").out());
    for (MatchResult each : move.results().toList()) {
      RedisServer to =
          cluster.stream()
              .filter(node -> each.group(3).equals("" + node.port()))
              .findAny()
              .orElseThrow();
      cluster
          .get(0)
          .moveSlots(Integer.parseInt(each.group(2)) - Integer.parseInt(each.group(1)) + 1, to);
    }

    assertThat(cluster).extracting(node -> node.call("DBSIZE")).containsOnly("600");
    await()
        .untilAsserted(
            () ->
                assertThat(deployment.run("inspect").out())
                    .contains("No problems.")
                    .doesNotContain("move the slots"));
  }

  private static int tagOf(int slot) {
    return IntStream.iterate(0, tag -> tag + 1)
        .filter(tag -> SlotHash.getSlot("" + tag) == slot)
        .findFirst()
        .orElseThrow();
  }
}
