package dev.freshet.server;

import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A commit that is in the log, and that no query sees until it is released. */
final class HeldCommit {
  private final Site site;
  private final CompletableFuture<Void> commit;
  private final String process;

  HeldCommit(Site site, String statement) {
    this.site = site;
    List<String> earlier = held();
    this.commit =
        CompletableFuture.runAsync(
            () -> site.sql("set synchronous_commit = on; " + statement),
            work -> new Thread(work).start());
    this.process =
        await()
            .until(
                () -> held().stream().filter(pid -> !earlier.contains(pid)).findFirst(),
                Optional::isPresent)
            .orElseThrow();
  }

  void release() {
    site.sql("select pg_cancel_backend(" + process + ")");
    commit.join();
  }

  private List<String> held() {
    return site.database()
        .column(
            "select pid from pg_stat_activity where wait_event = 'SyncRep' and datname ="
                + " current_database()");
  }
}
