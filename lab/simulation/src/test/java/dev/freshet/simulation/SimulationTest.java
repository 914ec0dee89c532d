package dev.freshet.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import dev.freshet.client.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code -Dseed=N} begins with another seed, and {@code -Dschedules=N} runs more or fewer. */
class SimulationTest {
  private static final int USUAL_SCHEDULES = 2_000;

private final Lua lua = new Lua();

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Each schedule ends by its own clock.
  void thePromisesHoldInEverySchedule() {
    long first = Long.getLong("seed", 0);
    int schedules = Integer.getInteger("schedules", USUAL_SCHEDULES);
    Outcome outcome = new Outcome();

    for (long seed = first; seed < first + schedules; seed++) {
      run(seed, outcome, null);
      if (!outcome.violations().isEmpty()) {
        System.out.println(String.join("\n", traceOf(seed)));
      }
      assertThat(outcome.violations()).as("Replay with -Dseed=%d -Dschedules=1", seed).isEmpty();
    }

    System.out.println(schedules + " schedules, with reads from " + outcome.sources());
    if (schedules >= USUAL_SCHEDULES) {
assertThat(outcome.sources().count(Source.LOADER)).as("reads that were no hits").isLessThan(outcome.sources().size() / 2);
assertThat(outcome.flushCauses()).contains("part of the database's log was lost or skipped", "records are missing from Kafka", "a record in Kafka cannot be read", "Kafka no longer has the records after the mark", "the invalidator was further behind than max-lag");
}
}

@Test
  void aSeedReplaysExactly() {
    for (long seed = 0; seed < 50; seed++) {
      assertThat(traceOf(seed)).isEqualTo(traceOf(seed)).isNotEqualTo(traceOf(seed + 1));
    }
  }

  private List<String> traceOf(long seed) {
    List<String> trace = new ArrayList<>();
    run(seed, new Outcome(), trace::add);
    return trace;
  }

  private void run(long seed, Outcome outcome, Consumer<String> trace) {
    try {
      new Schedule(new World(seed, trace), lua, outcome).run();
    } catch (RuntimeException | AssertionError e) {
      outcome.violations().add(Throwables.getStackTraceAsString(e));
    }
  }
}
