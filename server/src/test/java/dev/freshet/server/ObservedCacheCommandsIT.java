package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.FreshCache;
import dev.freshet.client.SettingsException;
import dev.freshet.client.Source;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.server.wiring.RoleName;
import dev.freshet.warmer.Warmer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each command either works on an observed cache, or says why it cannot. */
class ObservedCacheCommandsIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private FreshCache<Integer, String> pages;
  private FreshCache<Integer, String> named;

  @Test
  void flushInvalidateAndModeReachOnlyTheCacheThatIsNamed() {
    deployment.onCluster();
    start();

    assertThat(deployment.run("invalidate", "page", "1").status()).isZero();
    awaitLoad(pages, 1);
    Reads.assertHit(pages, 2);

    assertThat(deployment.run("flush", "page").status()).isZero();
    assertThat(deployment.run("explain", "page", "2").out()).contains("has been flushed");
    awaitLoad(pages, 2);
    Reads.assertHit(named, 1);

    Reads.awaitRedisHit(pages, 2);
    assertThat(deployment.run("flush", "--all").status()).isZero();
    awaitLoad(pages, 2);
    awaitLoad(named, 1);
    assertThat(List.of(deployment.run("flush"), deployment.run("flush", "page", "--all")))
        .allMatch(output -> output.status() == 2);

    Reads.awaitRedisHit(pages, 2);
    assertThat(deployment.run("mode", "page", "off").status()).isZero();
    awaitLoad(pages, 2);
    assertThat(deployment.run("status").out()).contains("page is in mode off");
  }

  @Test
  void keysArePinnedAndRanked() {
    start(RoleName.CDC_CONSUMER, RoleName.INVALIDATOR, RoleName.HOTKEY_DETECTOR);

    assertThat(deployment.run("hot-keys", "pin", "page", "1").status()).isZero();
    Reads.awaitNearHit(pages, 1);
    assertThat(deployment.run("hot-keys").out()).contains("page 1: ", "near cache, pinned");
    assertThat(deployment.run("hot-keys", "unpin", "page", "1").out()).contains("Unpinned page 1");
    await()
        .untilAsserted(
            () -> {
              pages.get(2);
              assertThat(deployment.run("hot-keys", "ranking", "page").out()).contains("page 2: ");
            });
  }

  @Test
  void aMisspeltNameIsNeverSilentAndRefusalsGiveTheirReason() {
    start();

    for (String command :
        List.of(
            "flush pgae",
            "invalidate pgae 1",
            "mode pgae off",
            "hot-keys pin pgae 1",
            "hot-keys unpin pgae 2",
            "hot-keys ranking pgae",
            "get pgae 1",
            "warm pgae",
            "verify pgae",
            "explain pgae 1",
            "explain pgae")) {
      DeploymentFixture.Output output = deployment.run(command.split(" ", -1));
      assertThat(output.err()).as(command).contains("no client has reported", "mean 'page'?");
      assertThat(output.status()).as(command).isPositive();
    }
    assertThat(deployment.run("get", "page", "1").err()).contains("freshet explain page KEY");
    assertThat(deployment.run("warm", "page").err()).contains("Embed a Warmer");
    assertThat(deployment.run("verify", "page").err()).contains("freshet mode page shadow");
    assertThat(deployment.run("verify").out()).contains("page: skipped", "named: skipped");
  }

  @Test
  void anEmbeddedWarmerNeedsTheKeys() throws InterruptedException {
    start();
    pages.invalidateAll();

    try (Warmer warmer = new Warmer()) {
      assertThatThrownBy(() -> warmer.add(named, deployment.pool()))
          .isInstanceOf(SettingsException.class)
          .hasMessageContaining("Use add(cache, keys)");
      assertThat(warmer.add(pages, List.of(1, 2)).warm(pages, progress -> {}).loaded())
          .isEqualTo(2);
    }
    assertThat(deployment.run("explain", "page", "2").out()).contains("is a hit", "is vouched for");
  }

  @Test
  void uninstallRemovesEntriesStampsTheCatalogAndReports() {
    RedisServer redis = SharedServers.REDIS.get();
    start();
    assertThat(deployment.run("inspect").out()).contains("Shards");
    String foreign = deployment.name + ":page:theirs:1";
    redis.call("SET", foreign, "kept");
    deployment.client().close();
    deployment.stop();

    await().until(() -> deployment.run("uninstall").status() == 0);

    assertThat(redis.call("KEYS", deployment.name + ":*")).isEqualTo(foreign);
  }

  private void start(RoleName... roles) {
    deployment
        .watching("all")
        .create(OwnerPages.SCHEMA, "named: {version: b}\ntown: {table: town}")
        .start(roles);
    deployment.awaitWatched("owner", "town", "notice");
    OwnerPages application = OwnerPages.of(deployment);
    pages = application.cache("page", OwnerPages.PAGE);
    named = application.cache("named", OwnerPages.PAGE);
    Reads.awaitRedisHit(pages, 1);
    Reads.awaitRedisHit(pages, 2);
    Reads.awaitRedisHit(named, 1);
    await().until(() -> deployment.run("explain", "page").status() == 0);
  }

  private static void awaitLoad(FreshCache<Integer, String> cache, int key) {
    Reads.awaitReadFrom(Source.LOADER, cache, key);
  }
}
