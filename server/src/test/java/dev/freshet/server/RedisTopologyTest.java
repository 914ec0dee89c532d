package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.sandbox.Redis;
import dev.freshet.sandbox.RedisProxy;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the pipeline does when Redis is not plainly the server that it seems. */
class RedisTopologyTest {
  @RegisterExtension final Site site = new Site();

  @Test
  void checkNamesAProxyThatRefusesToTellItsShards() throws IOException {
    site.create(Site.ITEMS, Site.ITEM_CACHE);
    RedisProxy proxy = site.closing(new RedisProxy(Servers.REDIS.get()));
    proxy.refuse("CLUSTER", "ERR command is not allowed");
    Path settings = site.settingsVia(proxy.uri());

    Site.Output check = Site.execute("-c", settings.toString(), "check");

    assertThat(check.status()).isEqualTo(1);
    assertThat(check.out()).contains("may be a proxy", "fix: Grant the Redis user +cluster|slots");
  }

  /** Readers of earlier releases do not look for the proof, so the mark itself must not vouch. */
  @Test
  void onAnUnprovedServerThePipelineDeletesButWritesNoTime() {
    Redis redis = ownRedis();
    redis.call("ACL", "SETUSER", "default", "-cluster");
    site.on(redis).create(Site.ITEMS, Site.ITEM_CACHE).start();
    assertThat(redis.call("HGET", site.name + "::mark", "time")).isEqualTo("0");
    FreshCache<Integer, JsonNode> items = site.cache("item", Integer.class);
    items.get(1);

    site.sql("update item set name = 'new'");

    await().until(() -> Reads.name(items, 1), "new"::equals);
    assertThat(site.run("status").out()).contains("cannot prove that Redis is one node");
  }

  @Test
  void swappingInEarlierDataFlushesTheShard() {
    Redis redis = ownRedis();
    site.on(redis).create(Site.ITEMS, Site.ITEM_CACHE).start();
    String mark = site.name + "::mark";
    redis.call("COPY", mark, mark, "DB", "1");
    site.awaitCaughtUp();

    redis.call("SWAPDB", "0", "1");
    site.awaitCaughtUp();

    assertThat(site.lastFlush()).contains("data was replaced");
  }

  @Test
  void theInvalidatorRecordsItsClockForReaders() {
    site.create(Site.ITEMS, Site.ITEM_CACHE).start();

    await()
        .until(
            () -> Servers.REDIS.get().call("HGET", site.name + "::mark", "clock"),
            lead -> lead.matches("-?\\d{1,3}"));
  }

  private Redis ownRedis() {
    Redis redis = Servers.SANDBOX.redis();
    site.closing(() -> redis.process().kill());
    return redis;
  }
}
