package dev.freshet.server.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.ops.LoadCounterId;
import dev.freshet.core.ops.LoadCounterId.LoadMeasure;
import dev.freshet.core.ops.WindowedCount;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecentLoadsTest {
  private static final long MINUTE = 60_000;
  private static final Duration BOUND = Duration.ofSeconds(5);
  private static final LoadCounterId LOADS = new LoadCounterId("page", LoadMeasure.LOADS);
  private static final LoadCounterId UNVOUCHED = new LoadCounterId("page", LoadMeasure.UNVOUCHED);
  private static final LoadCounterId MISTAKE = finding(FindingKind.TABLE_NOT_DECLARED, "t");

  @Test
  void aMistakeStaysUntilLoadsHaveRunWithoutIt() {
    Map<LoadCounterId, WindowedCount> oldClient = Map.of(LOADS, at(0, 4), MISTAKE, at(0, 4));

    assertThat(recent(List.of(oldClient)).misdeclared()).hasSize(1);
    assertThat(recent(List.of(oldClient, Map.of(LOADS, at(MINUTE, 6)))))
        .returns(10L, RecentLoads::loads)
        .returns(4L, loads -> loads.misdeclared().get(0).loads());
    assertThat(recent(List.of(oldClient, Map.of(LOADS, at(5 * MINUTE, 6)))))
        .returns(6L, RecentLoads::loads)
        .returns(List.of(), RecentLoads::misdeclared);
  }

  @Test
  void unvouchedLoadsAreTroubleOnlyWhileTheyAreMostAndGoOn() {
    RecentLoads most = recent(List.of(Map.of(LOADS, at(0, 10), UNVOUCHED, at(0, 6))));
    RecentLoads half = recent(List.of(Map.of(LOADS, at(0, 10), UNVOUCHED, at(0, 5))));

    assertThat(most.areMostlyUnvouched(MINUTE, BOUND)).isTrue();
    assertThat(most.areMostlyUnvouched(6 * MINUTE, BOUND)).isFalse();
    assertThat(most.areMostlyUnvouched(6 * MINUTE, Duration.ofMinutes(10))).isTrue();
    assertThat(half.areMostlyUnvouched(MINUTE, BOUND)).isFalse();
  }

  @Test
  void aNameCannotControlTheTerminal() {
    RecentLoads loads =
        recent(
            List.of(
                Map.of(
                    LOADS, at(0, 1), finding(FindingKind.UNWATCHED_TABLE, "t\033[2J"), at(0, 1))));

    assertThat(loads.mainObstacle().orElseThrow().text()).isEqualTo("t\\u001b[2J is not watched");
  }

  @Test
  void theMetricsNameOnlyTheTablesThatInvalidateMost() {
    LoadTotals totals =
        LoadTotals.of(
            IntStream.range(0, 100)
                .boxed()
                .collect(
                    Collectors.toMap(
                        i -> finding(FindingKind.INVALIDATED, "t" + i), i -> (long) i)));

    assertThat(totals.invalidated()).hasSize(LoadTotals.MAX_TABLES).containsKeys("t80", "t99");
  }

  private static RecentLoads recent(List<Map<LoadCounterId, WindowedCount>> shards) {
    return new ClientReports(shards, /* complete= */ true).recentLoads("page").orElseThrow();
  }

  private static WindowedCount at(long timeMs, long count) {
    return new WindowedCount(count, timeMs, count, 0);
  }

  private static LoadCounterId finding(FindingKind kind, String table) {
    return new LoadCounterId("page", LoadMeasure.FINDING, new LoadFinding(kind, table, ""));
  }
}
