package dev.freshet.invalidator;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PartitionLagTrackerTest {
  private static final Duration STEP = Duration.ofMillis(100);

  private final PartitionLagTracker backlog = new PartitionLagTracker();

  @Test
  void itGrowsUntilAnEarlierEndIsReached_howeverFarTheEndHasMoved() {
    assertThat(backlog.update(STEP, 10, 30)).isZero();
    assertThat(backlog.update(STEP, 20, 50)).isEqualTo(STEP);
    assertThat(backlog.update(STEP, 29, 70)).isEqualTo(STEP.multipliedBy(2));
    assertThat(backlog.update(STEP, 30, 90)).isZero();
  }

  @Test
  void aPauseOfTheProcessCountsForASecond() {
    assertThat(backlog.update(STEP, 10, 30)).isZero();
    assertThat(backlog.update(Duration.ofHours(1), 20, 30)).isEqualTo(Duration.ofSeconds(1));
  }
}
