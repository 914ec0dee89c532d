package dev.freshet.server;

import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.MySqlServer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A commit that is in the log, and that no query sees until it is released. */
record HeldCommit(CompletableFuture<Void> commit, Runnable end) {

  /** On MySQL, by semi-synchronous replication, which holds every later commit too. */
  static HeldCommit of(DeploymentFixture deployment, String statement) {
    if (deployment.server() instanceof MySqlServer server) {
      server.holdCommits(true);
      deployment.closeAfterTest(() -> server.holdCommits(false));
      CompletableFuture<Void> commit = begin(deployment, statement);
      await()
          .until(
              () ->
                  deployment
                      .database()
                      .column(
                          "select info from information_schema.processlist where state rlike"
                              + " '(?i)commit|semi-sync'")
                      .contains(statement));
      return new HeldCommit(commit, () -> server.holdCommits(false));
    }
    List<String> earlier = held(deployment);
    CompletableFuture<Void> commit = begin(deployment, "set synchronous_commit = on; " + statement);
    String process =
        await()
            .until(
                () -> held(deployment).stream().filter(pid -> !earlier.contains(pid)).findFirst(),
                Optional::isPresent)
            .orElseThrow();
    return new HeldCommit(
        commit, () -> deployment.sql("select pg_cancel_backend(" + process + ")"));
  }

  void release() {
    end.run();
    commit.join();
  }

  private static CompletableFuture<Void> begin(DeploymentFixture deployment, String statement) {
    return CompletableFuture.runAsync(
        () -> deployment.sql(statement), work -> new Thread(work).start());
  }

  private static List<String> held(DeploymentFixture deployment) {
    return deployment
        .database()
        .column(
            "select pid from pg_stat_activity where wait_event = 'SyncRep' and datname ="
                + " current_database()");
  }
}
