package dev.freshet.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Source;
import dev.freshet.core.watch.Tag;
import dev.freshet.sandbox.RedisProxy;
import java.io.IOException;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A hit in Redis takes one round trip for the entry, and one for all of its stamps. */
class StampRoundTripsIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  private RedisProxy proxy;
  private FreshCache<Integer, String> pages;

  @ParameterizedTest
  @ValueSource(ints = {1, 5, 100})
  void aHitSendsTwoReadsHoweverManyRowsItsEntryDependsOn(int rows) throws IOException {
    cachePageOf(rows);

    for (int hit = 0; hit < 200; hit++) {
      proxy.takeCommands();
      assertThat(pages.read(1).source()).isEqualTo(Source.REDIS);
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
    // The entry's reply is the last that the client gets on that connection.
    proxy.onceAfter("GET", () -> proxy.freezeAt(rows == 1 ? "GET" : "MGET"));

    CompletableFuture<?> read = pages.getAsync(1);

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
    DataSource observed = client.observe(deployment.pool());
    String query =
        IntStream.rangeClosed(1, rows)
            .mapToObj(Integer::toString)
            .collect(joining(", ", "select id from item where id in (", ")"));
    pages =
        client
            .cache("page", Integer.class, Codec.string())
            .loadWith(
                key -> {
                  try (Connection connection = observed.getConnection();
                      Statement statement = connection.createStatement()) {
                    return "" + statement.execute(query);
                  }
                });
    await().until(() -> pages.read(1).source() == Source.REDIS);
  }
}
