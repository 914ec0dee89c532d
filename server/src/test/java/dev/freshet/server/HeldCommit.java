package dev.freshet.server;

import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.MySqlServer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A commit that is in the log, and that no query sees until it is released. */
record HeldCommit(CompletableFuture<Void> commit, Runnable end) {

  /** On MySQL, by semi-synchronous replication, which holds every later commit too. */
  static HeldCommit of(DeploymentFixture site, String statement) {
    if (site.server() instanceof MySqlServer server) {
      server.holdCommits(true);
      site.closing(() -> server.holdCommits(false));
      CompletableFuture<Void> commit = begin(site, statement);
      await()
          .until(
              () ->
                  site.database()
                      .column(
                          "select info from information_schema.processlist where state rlike"
                              + " '(?i)commit|semi-sync'")
                      .contains(statement));
      return new HeldCommit(commit, () -> server.holdCommits(false));
    }
    List<String> earlier = held(site);
    CompletableFuture<Void> commit = begin(site, "set synchronous_commit = on; " + statement);
    String process =
        await()
            .until(
                () -> held(site).stream().filter(pid -> !earlier.contains(pid)).findFirst(),
                Optional::isPresent)
            .orElseThrow();
    return new HeldCommit(commit, () -> site.sql("select pg_cancel_backend(" + process + ")"));
  }

  void release() {
    end.run();
    commit.join();
  }

  private static CompletableFuture<Void> begin(DeploymentFixture site, String statement) {
    return CompletableFuture.runAsync(() -> site.sql(statement), work -> new Thread(work).start());
  }

  private static List<String> held(DeploymentFixture site) {
    return site.database()
        .column(
            "select pid from pg_stat_activity where wait_event = 'SyncRep' and datname ="
                + " current_database()");
  }
}
