package dev.freshet.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.benchmarks.peers.Library;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Lets the libraries take turns at a {@link Replay}, each with a table and a Redis of its own. */
final class MixedTrace {
  private static final int READS_PER_TURN = 150_000;
  private static final int WARM_UP_TURNS = 4;
  private static final List<Library> PEERS =
      List.of(
          Library.SPRING,
          Library.JETCACHE,
          Library.JETCACHE_NEAR,
          Library.REDISSON,
          Library.REDISSON_NEAR_UNBOUNDED);

  private MixedTrace() {}

  static Stage.Extras extras(List<Integer> trace) {
    return new Stage.Extras("insert into other select id, 0 from item on conflict do nothing", "")
        .withRows(Collections.max(trace) + 1);
  }

  static void run(Stage stage, List<Integer> trace, int rounds) {
    System.out.printf("%nStretches of %,d reads of the trace, with 1%% writes%n", READS_PER_TURN);
    List<Replay> replays = new ArrayList<>();
    try (HikariDataSource pool = stage.newPool()) {
      replays.add(
          new Replay(Library.FRESHET, stage.redis().uri(), stage.settings(), pool, "item", trace));
      replays.add(
          new Replay(
              Library.FRESHET_NEAR, stage.redis().uri(), stage.settings(), pool, "other", trace));
      for (Library peer : PEERS) {
        stage
            .database()
            .execute(
                "create table %1$s (like other including all); insert into %1$s table other"
                    .formatted(peer));
        replays.add(
            new Replay(
                peer, stage.sandbox().redis().uri(), stage.settings(), pool, peer.name(), trace));
      }
      Scores scores = new Scores();
      for (int turn = 0; turn < WARM_UP_TURNS + rounds; turn++) {
        for (Replay replay : replays) {
          replay.turn(
              turn * READS_PER_TURN, READS_PER_TURN, turn < WARM_UP_TURNS ? new Scores() : scores);
        }
      }
      scores.print("%,.0f");
    } finally {
      replays.forEach(Replay::close);
    }
  }
}
