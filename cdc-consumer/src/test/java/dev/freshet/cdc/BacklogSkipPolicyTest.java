package dev.freshet.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class BacklogSkipPolicyTest {
  private final BacklogSkipPolicy skipPolicy = new BacklogSkipPolicy();

  @Test
  void threeUnreadableRunsFromOneCheckpointSkip() {
    for (String beat : List.of("a", "a", "b", "b", "b")) {
      assertThat(skipPolicy.shouldSkipBacklog(Optional.of(beat))).isFalse();
      skipPolicy.noteUnreadableRun();
    }

    assertThat(skipPolicy.shouldSkipBacklog(Optional.of("b"))).isTrue();
  }

  @Test
  void aSkipIsDueUntilAnyLeaderHasComeFurther() {
    skipPolicy.noteMaxLagExceeded();

    assertThat(skipPolicy.shouldSkipBacklog(Optional.of("a"))).isTrue();
    assertThat(skipPolicy.shouldSkipBacklog(Optional.of("a"))).isTrue();
    assertThat(skipPolicy.shouldSkipBacklog(Optional.of("b"))).isFalse();
  }

  @Test
  void theLagOfAnEarlierTermSkipsNothing() {
    skipPolicy.noteMaxLagExceeded();
    skipPolicy.noteAnotherLeader();

    assertThat(skipPolicy.shouldSkipBacklog(Optional.of("a"))).isFalse();
  }
}
