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
      assertThat(skipPolicy.skipsFrom(Optional.of(beat))).isFalse();
      skipPolicy.noteUnreadableRun();
    }

    assertThat(skipPolicy.skipsFrom(Optional.of("b"))).isTrue();
  }

  @Test
  void aSkipIsDueUntilAnyLeaderHasComeFurther() {
    skipPolicy.noteOverdueRun();

    assertThat(skipPolicy.skipsFrom(Optional.of("a"))).isTrue();
    assertThat(skipPolicy.skipsFrom(Optional.of("a"))).isTrue();
    assertThat(skipPolicy.skipsFrom(Optional.of("b"))).isFalse();
  }

  @Test
  void theLagOfAnEarlierTermSkipsNothing() {
    skipPolicy.noteOverdueRun();
    skipPolicy.noteAnotherLeader();

    assertThat(skipPolicy.skipsFrom(Optional.of("a"))).isFalse();
  }
}
