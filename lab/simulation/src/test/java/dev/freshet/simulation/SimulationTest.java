package dev.freshet.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import com.google.common.collect.ContiguousSet;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import dev.freshet.client.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code -Dseed=N} begins with another seed, and {@code -Dschedules=N} runs more or fewer. */
class SimulationTest {
  private static final int USUAL_SCHEDULES = 2_000;
  private static final ThreadLocal<LuaInterpreter> lua =
      ThreadLocal.withInitial(LuaInterpreter::new);

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Each schedule ends by its own clock.
  void thePromisesHoldInEverySchedule() {
    long first = Long.getLong("seed", 0);
    int schedules = Integer.getInteger("schedules", USUAL_SCHEDULES);
    Multiset<Source> sources = EnumMultiset.create(Source.class);
    Set<String> flushCauses = new TreeSet<>();

    for (List<Long> seeds :
        Iterables.partition(ContiguousSet.closedOpen(first, first + schedules), 100)) {
      for (SimulationResult outcome :
          seeds.parallelStream().map(seed -> run(seed, null)).toList()) {
        assertThat(outcome.violations())
            .as(
                () ->
                    String.join("\n", traceOf(outcome.seed()))
                        + "\nReplay with -Dschedules=1 -Dseed="
                        + outcome.seed())
            .isEmpty();
        sources.addAll(outcome.sources());
        flushCauses.addAll(outcome.flushCauses());
      }
    }

    System.out.println(schedules + " schedules, with reads from " + sources);
    if (schedules >= USUAL_SCHEDULES) {
      assertThat(sources.count(Source.LOADER)).as("misses").isLessThan(sources.size() / 2);
      assertThat(flushCauses)
          .contains(
              "part of the database's log was lost or skipped",
              "records are missing from Kafka",
              "a record in Kafka cannot be read",
              "Kafka no longer has the records after the mark",
              "the invalidator was further behind than max-lag");
    }
  }

  @Test
  void aSeedReplaysExactly() {
    for (long seed = 0; seed < 20; seed++) {
      assertThat(traceOf(seed)).isEqualTo(traceOf(seed)).isNotEqualTo(traceOf(seed + 1));
    }
  }

  private static List<String> traceOf(long seed) {
    List<String> trace = new ArrayList<>();
    SimulationResult unused = run(seed, trace::add);
    return trace;
  }

  private static SimulationResult run(long seed, Consumer<String> trace) {
    SimulationResult outcome = new SimulationResult(seed);
    try {
      new SimulationScenario(new SimulatedWorld(seed, trace), lua.get(), outcome).run();
    } catch (RuntimeException | AssertionError e) {
      outcome.violations().add(Throwables.getStackTraceAsString(e));
    }
    return outcome;
  }
}
