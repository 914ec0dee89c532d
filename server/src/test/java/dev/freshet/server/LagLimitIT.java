package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Past {@code max-lag} the backlog is given up for a flush, unless that would not help. */
class LagLimitIT {
  @RegisterExtension final DeploymentFixture site = new DeploymentFixture();

  @Test
  void aBacklogThatTakesTooLongIsSkippedWithAFlush() {
    String slow =
        """

        slow:
          key: [id]
          depends-on: [{table: work, via: "select id from work, pg_sleep(1.5) where id = :id"}]
        """;
    site.create(DeploymentFixture.ITEMS + "create table work (id int primary key)", "")
        .declare(DeploymentFixture.ITEM_CACHE + slow, "max-lag: 1s")
        .start();
    FreshCache<Integer, JsonNode> items = site.cache("item", Integer.class);
    Reads.cached(items, 1);

    site.sql(
        "insert into work select generate_series(1, 20000); update item set name = 'new' where id ="
            + " 1");

    site.awaitCaughtUp();
    assertThat(site.lastFlush()).isEqualTo("part of the database's log was lost or skipped");
    assertThat(Reads.name(items, 1)).isEqualTo("new");
  }

  @Test
  void aCommitThatIsHeldForLongerFlushesNothing() {
    site.create(DeploymentFixture.ITEMS, "")
        .declare(DeploymentFixture.ITEM_CACHE, "\nmax-lag: 4s")
        .start();
    long flushes = site.flushes();

    HeldCommit commit = HeldCommit.of(site, "update item set name = 'new' where id = 1");
    await()
        .until(
            () -> site.marks().get(0).time().orElseThrow().isBefore(Instant.now().minusSeconds(6)));
    commit.release();

    site.awaitCaughtUp();
    assertThat(site.flushes()).isEqualTo(flushes);
  }

  @Test
  void aLimitBelowASecondIsRefused() {
    site.create(DeploymentFixture.ITEMS, "")
        .declare(DeploymentFixture.ITEM_CACHE, "\nmax-lag: 200ms");

    assertThat(site.run("check").err()).contains("max-lag", "at least 1s, or none");
  }
}
