package dev.freshet.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import com.google.common.collect.ContiguousSet;
import com.google.common.collect.Iterables;
import dev.freshet.client.Source;
import dev.freshet.core.redis.SimulatedShards;
import dev.freshet.core.redis.SlotMap;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code -Dseed=N} begins with another seed, and {@code -Dschedules=N} runs more or fewer. */
class SimulationTest {
  private static final int USUAL_SCHEDULES = 2_000;
  private static final int USUAL_SCHEDULES_WITH_STAMPS = 500;
  private static final ThreadLocal<LuaInterpreter> lua =
      ThreadLocal.withInitial(LuaInterpreter::new);

  @ParameterizedTest
  @EnumSource
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Each schedule ends by its own clock.
  void thePromisesHoldInEverySchedule(SimulatedDeployment deployment) {
    long first = Long.getLong("seed", 0);
    int usual = deployment.watches() ? USUAL_SCHEDULES_WITH_STAMPS : USUAL_SCHEDULES;
    int schedules = Integer.getInteger("schedules", usual);
    SimulationResult total = new SimulationResult(first);

    for (List<Long> seeds :
        Iterables.partition(ContiguousSet.closedOpen(first, first + schedules), 100)) {
      for (SimulationResult outcome :
          seeds.parallelStream().map(seed -> run(deployment, seed, null)).toList()) {
        assertThat(outcome.violations())
            .as(
                () ->
                    String.join("\n", traceOf(deployment, outcome.seed()))
                        + "\nReplay with -Dschedules=1 -Dseed="
                        + outcome.seed())
            .isEmpty();
        total.add(outcome);
      }
    }

    System.out.printf(
        "%s: %d schedules, with reads from %s. Of the reads %s, marks vouched for %s%n",
        deployment, schedules, total.sources(), total.reads(), total.vouchedHits());
    if (schedules >= usual) {
      assertExercised(total);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSeedReplaysExactly(SimulatedDeployment deployment) {
    for (long seed = 0; seed < 20; seed++) {
      assertThat(traceOf(deployment, seed))
          .isEqualTo(traceOf(deployment, seed))
          .isNotEqualTo(traceOf(deployment, seed + 1));
    }
  }

  @Test
  void theRowsStampsLieOnSeveralShardsOfTheCluster() {
    SimulatedDeployment cluster = SimulatedDeployment.OBSERVED_ON_CLUSTER;
    SlotMap map = SimulatedShards.mapOf(cluster.shards());

    assertThat(
            IntStream.range(0, SimulatedDatabase.KEYS)
                .mapToObj(row -> SimulatedDatabase.tagOfRow(row).stampName())
                .map(stamp -> map.shardOf(stamp.redisKey(cluster.settings().name())))
                .distinct())
        .hasSizeGreaterThan(1);
  }

  /** A client that always loaded, or never trusted a mark, would keep every promise too. */
  private static void assertExercised(SimulationResult total) {
    assertThat(total.sources().count(Source.LOADER))
        .as("misses")
        .isLessThan(total.sources().size() * 3 / 5);
    assertThat(total.sources().count(Source.NEAR))
        .as("near hits")
        .isGreaterThan(total.sources().size() / 20);
    total
        .reads()
        .forEachEntry(
            (cache, reads) ->
                assertThat(total.vouchedHits().count(cache))
                    .as("the hits in %s that marks vouched for", cache)
                    .isGreaterThan(reads / 20));
    assertThat(total.flushCauses())
        .contains(
            "part of the database's log was lost or skipped",
            "records are missing from Kafka",
            "a record in Kafka cannot be read",
            "Kafka no longer has the records after the mark",
            "the invalidator was further behind than max-lag");
  }

  private static List<String> traceOf(SimulatedDeployment deployment, long seed) {
    List<String> trace = new ArrayList<>();
    SimulationResult unused = run(deployment, seed, trace::add);
    return trace;
  }

  static SimulationResult run(SimulatedDeployment deployment, long seed, Consumer<String> trace) {
    SimulationResult outcome = new SimulationResult(seed);
    try (SimulatedWorld world = new SimulatedWorld(seed, trace)) {
      new SimulationScenario(deployment, world, lua.get(), outcome).run();
    } catch (RuntimeException | AssertionError e) {
      outcome.violations().add(Throwables.getStackTraceAsString(e));
    }
    return outcome;
  }
}
