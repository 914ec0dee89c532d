package dev.freshet.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.Plan;
import dev.freshet.cdc.database.Snapshot;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class QuestionsTest {
  private static final Fingerprint CACHE = new Fingerprint("c:h");
  private static final Target TARGET =
      new Target(
          CACHE,
          new KeyShape(List.of("id"), List.of(KeyType.INTEGER)),
          new Plan.Route(
              new TableName("s", "t"),
              Plan.On.ANY,
              new Plan.Via((sql, rows) -> rows, 10),
              List.of("id"),
              true,
              List.of()));

  private final Beats beats = new Beats();
  private final AtomicInteger taken = new AtomicInteger();
  private final Questions questions =
      new Questions(() -> new Numbered(taken.incrementAndGet()), beats);

  /** It is sure of the transactions up to its number, and every query returns that number. */
  private record Numbered(int number) implements Snapshot {
    @Override
    public Sight sees(long transaction) {
      return transaction <= number ? Sight.SURELY : Sight.PERHAPS;
    }

    @Override
    public List<List<LogEvent.Cell>> keys(Plan.Via via, List<List<LogEvent.Cell>> rows) {
      return List.of(List.of(new LogEvent.Text("" + number)));
    }

    @Override
    public void close() {}
  }

  @Test
  void aChangeThatASnapshotMayHaveSeenIsFollowedInItAndInTheNext() throws SQLException {
    LogEvent.BeatSeen earlier = beat();
    questions.answer(asking(1));
    assertThat(questions.pass(earlier, new Changes())).isEmpty();

    Changes unsure = asking(2);
    Optional<LogEvent.BeatSeen> released = questions.pass(beat(), unsure);

    assertThat(unsure.entries())
        .extracting(EntryName::parts)
        .containsExactly(List.of("1"), List.of("2"));
    assertThat(released).contains(earlier);
  }

  private LogEvent.BeatSeen beat() {
    return new LogEvent.BeatSeen(0, beats.next(0), () -> {});
  }

  private static Changes asking(long transaction) {
    Changes changes = new Changes();
    changes.ask(new Questions.Question(TARGET, List.of(new LogEvent.Text("7")), transaction));
    return changes;
  }
}
