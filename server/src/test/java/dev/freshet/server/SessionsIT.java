package dev.freshet.server;

import static dev.freshet.server.ObservedReads.CLINIC;
import static dev.freshet.server.ObservedReads.OWNER;
import static dev.freshet.server.ObservedReads.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.FreshCache;
import dev.freshet.client.FreshetSession;
import dev.freshet.client.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No pipeline runs and the bound is long, so only a session can make a read show a write. */
class SessionsIT {
  private static final String RENAME = "update owners set name = 'amy' where id = ?";

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  private DataSource observed;
  private FreshCache<Integer, String> pages;

  @ParameterizedTest
  @ValueSource(strings = {"off", "all"})
  void aSessionReadsItsWrite_andNobodyElseLoads(String near) throws SQLException {
    cacheOwners(near);

    Instant lastWrite;
    try (FreshetSession session = deployment.client().openSession()) {
      run(observed, 1, OWNER);
      assertThat(session.lastWrite()).isEmpty();
      assertThat(pages.read(1).source()).isNotEqualTo(Source.LOADER);

      run(observed, 1, RENAME);
      run(observed, 2, RENAME);

      assertThat(CompletableFuture.supplyAsync(() -> pages.get(1)).join()).contains("ann");
      assertThat(pages.get(1)).contains("amy");
      lastWrite = session.lastWrite().orElseThrow();
    }
    assertThat(pages.get(2)).contains("bob");
    try (FreshetSession later = deployment.client().openSession(lastWrite)) {
      assertThat(later.lastWrite()).contains(lastWrite);
      assertThat(pages.getAll(List.of(2))).containsEntry(2, "amy");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"commit", "statement", "auto-commit"})
  void aWriteCountsFromItsCommit(String how) throws SQLException {
    cacheOwners("off");

    try (FreshetSession session = deployment.client().openSession();
        Connection connection = observed.getConnection()) {
      connection.setAutoCommit(false);
      run(connection, 1, RENAME);
      // Another reader stores the old row, late enough to include a commit at the time of the
      // statement.
      Instant written = session.lastWrite().orElseThrow();
      await()
          .until(
              () ->
                  pages.getFresh(1, written).isPresent()
                      && pages.read(1).asOf().isAfter(written.plusMillis(300)));
      // Only a hit shows that the stored row passes for as new as the statement.
      await().until(() -> pages.read(1).source() == Source.REDIS);
      switch (how) {
        case "commit" -> connection.commit();
        case "statement" -> run(connection, 1, "commit");
        default -> connection.setAutoCommit(true);
      }

      assertThat(pages.get(1)).contains("amy");
    }
  }

  private void cacheOwners(String near) {
    deployment.create(CLINIC, "page: {max-staleness: 10m, beta: 0, near: " + near + "}");
    observed = deployment.client().observe(deployment.pool());
    pages = ObservedReads.open(deployment, "page", OWNER);
    Source kept = near.equals("all") ? Source.NEAR : Source.REDIS;
    await().until(() -> pages.read(1).source() == kept && pages.read(2).source() == kept);
  }
}
