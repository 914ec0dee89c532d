package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.sandbox.Redis;
import dev.freshet.sandbox.RedisProxy;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * For each of rules 1 to 4, the shortest history in which a cache without it serves a stale value.
 */
class HistoriesTest {
  @RegisterExtension final Site site = new Site();

  @Test
  void lease_aLoadThatAnInvalidationOvertakesIsNotStored() {
    site.create(
            Site.ITEMS,
            "name: {key: [id], max-staleness: 10m, depends-on: [{table: item, key: [id]}]}")
        .start();
    FreshCache<Integer, String> names =
        site.client()
            .cache("name", Integer.class, Codec.json(String.class))
            .loadWith(
                id -> {
                  String loaded =
                      site.database().column("select name from item where id = " + id).get(0);
                  if (loaded.equals("old")) {
                    site.sql("update item set name = 'new' where id = 1");
                    site.awaitCaughtUp();
                  }
                  return loaded;
                });

    assertThat(names.get(1)).contains("old");

    assertThat(names.get(1)).contains("new");
  }

  @Test
  void gate_aCommitThatIsLoggedButNotVisibleLeavesNoOldRowBehind() {
    site.create(Site.ITEMS, "item: {table: item, max-staleness: 2s}").start();
    FreshCache<Integer, JsonNode> items = site.cache("item", Integer.class);
    Reads.cached(items, 1);
    HeldCommit commit = new HeldCommit(site, "update item set name = 'new' where id = 1");

    // Without the gate the invalidation forces this load; with it, the bound does.
    await().until(() -> items.read(1).source() == Source.LOADER);
    assertThat(Reads.name(items, 1)).isEqualTo("old");
    commit.release();
    site.awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("new");
  }

  @Test
  void rewind_aDeleteThatTheShardLostIsAppliedAgainWithoutAFlush() {
    Redis redis = Servers.SANDBOX.redis();
    site.on(redis).create(Site.ITEMS, Site.ITEM_CACHE).start();
    FreshCache<Integer, JsonNode> items = site.cache("item", Integer.class);
    Reads.cached(items, 1);
    Reads.cached(items, 2);
    redis.call("SAVE");
    site.sql("update item set name = 'new' where id = 1");
    site.awaitCaughtUp();
    List<Long> generations = site.generations("item");

    redis.process().kill();
    redis.start();
    site.awaitCaughtUp();

    assertThat(Reads.cached(items, 1).orElseThrow().get("name").asText()).isEqualTo("new");
    assertThat(site.generations("item")).isEqualTo(generations);
    Reads.assertHit(items, 2);
  }

  @Test
  void markFirst_aValueIsNotJudgedByAMarkThatMovedAfterItWasRead() throws IOException {
    site.create(Site.ITEMS, Site.ITEM_CACHE).start();
    RedisProxy proxy = site.closing(new RedisProxy(Servers.REDIS.get()));
    FreshCache<Integer, JsonNode> items =
        site.closing(Freshet.connect(site.settingsVia(proxy.uri())))
            .cache("item", Integer.class, Codec.json(JsonNode.class))
            .loadFrom(site.pool());
    Reads.cached(items, 1);
    site.awaitCaughtUp();
    CompletableFuture<Instant> committed = new CompletableFuture<>();
    proxy.onceAfter(
        "GET",
        () -> {
          site.sql("update item set name = 'new' where id = 1");
          Instant returned = Instant.now();
          await()
              .until(
                  () -> site.marks().get(0).time().orElseThrow().isAfter(returned.plusSeconds(1)));
          committed.complete(returned);
        });

    Read<JsonNode> read = items.read(1);

    assertThat(read.value().orElseThrow().get("name").asText()).isEqualTo("old");
    assertThat(read.asOf()).isBefore(committed.join());
  }
}
