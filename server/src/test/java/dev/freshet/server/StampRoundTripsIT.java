package dev.freshet.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.core.watch.Tag;
import dev.freshet.sandbox.RedisProxy;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A process's first hit on an entry takes one round trip for the entry and one for its stamps.
 * Later hits take one in all.
 */
class StampRoundTripsIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  private RedisProxy proxy;
  private FreshCache<Integer, String> pages;
  private FreshCache<Integer, String> pagesElsewhere;

  @ParameterizedTest
  @ValueSource(ints = {1, 5, 100})
  void aFirstHitSendsTwoReadsHoweverManyRowsItsEntryDependsOn(int rows) throws IOException {
    cachePageOf(rows);

    for (int key = 2; key < 20; key++) {
      storeElsewhere(key);
      proxy.takeCommands();
      assertThat(pages.read(key).source()).isEqualTo(Source.REDIS);
      // The other commands are marks, which travel with these reads, and background polls.
      assertThat(proxy.takeCommands())
          .filteredOn(List.of("GET", "MGET")::contains)
          .containsExactly("GET", rows == 1 ? "GET" : "MGET");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5, 100})
  void everyStampIsRequestedWithoutAnyReplyButTheEntrys(int rows) throws IOException {
    cachePageOf(rows);
    storeElsewhere(2);
    // The entry's reply is the last that the client gets on that connection.
    proxy.onceAfter("GET", () -> proxy.freezeAt(rows == 1 ? "GET" : "MGET"));

    assertAllStampsAreRequested(rows, pages.getAsync(2));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5, 100})
  void aLaterHitRequestsItsStampsWithoutAnyReply(int rows) throws IOException {
    cachePageOf(rows);
    proxy.freeze();

    assertAllStampsAreRequested(rows, pages.getAsync(1));
  }

  @Test
  void stampsThatWereReadEarlyVouchForNoOtherEntry() throws IOException {
    cachePageOf(1);
    ObservedReads.change(deployment, "insert into item values (1)");
    assertThat(pagesElsewhere.get(1)).contains("1");
    storeElsewhere(1);

    // This process remembers the first entry's stamps, which are gone.
    Read<String> afterInsert = pages.read(1);
    assertThat(afterInsert.source()).isEqualTo(Source.REDIS);
    assertThat(afterInsert.value()).contains("1");

    ObservedReads.change(deployment, "delete from item");
    assertThat(pages.get(1)).contains("");
  }

  @Test
  void stampsThatStillHoldDoNotVouchForAnEntryWithOtherStamps() throws IOException {
    cachePageOf(1);
    ObservedReads.change(deployment, "insert into item values (2)");
    FreshCache<Integer, String> ofOtherRow =
        ObservedReads.open(deployment, "page", "select id from item where id = 2");
    ofOtherRow.invalidate(1);
    await().until(() -> ofOtherRow.read(1).source() == Source.REDIS);
    assertThat(ofOtherRow.get(1)).contains("2");

    // The stamp of row 1, which this process remembers for the key, is untouched.
    ObservedReads.change(deployment, "delete from item where id = 2");

    assertThat(pages.get(1)).contains("");
  }

  private void storeElsewhere(int key) {
    await().until(() -> pagesElsewhere.read(key).source() == Source.REDIS);
  }

  private void assertAllStampsAreRequested(int rows, CompletableFuture<?> read) throws IOException {
    List<String> stamps =
        IntStream.rangeClosed(1, rows)
            .mapToObj(id -> Tag.ofRows(deployment.table("item"), "id", "" + id).stampName().text())
            .toList();
    await().untilAsserted(() -> assertThat(proxy.droppedRequests()).contains(stamps));
    assertThat(read).isNotDone();
    proxy.close();
    assertThat(read.join()).isNotNull();
  }

  /** Returns once the client has its connections, and tracks the stamps that entries share. */
  private void cachePageOf(int rows) throws IOException {
    deployment
        .create(
            "create table item (id int primary key)",
            "page: {max-staleness: 10m, near: off, hot-above: off}")
        .start()
        .awaitWatched("item");
    proxy = deployment.closeAfterTest(new RedisProxy(SharedServers.REDIS.get()));
    Freshet client =
        deployment.closeAfterTest(Freshet.connect(deployment.writeSettingsWithRedis(proxy.uri())));

    String query =
        IntStream.rangeClosed(1, rows)
            .mapToObj(Integer::toString)
            .collect(joining(", ", "select id from item where id in (", ")"));
    pages = ObservedReads.open(client, deployment.pool(), "page", Integer.class, query);
    pagesElsewhere = ObservedReads.open(deployment, "page", query);
    await().until(() -> pages.read(1).source() == Source.REDIS);
  }
}
