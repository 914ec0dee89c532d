package dev.freshet.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class SetbacksTest {
  private final Setbacks setbacks = new Setbacks();

  @Test
  void threeUnreadableRunsFromOneCheckpointSkip() {
    for (String beat : List.of("a", "a", "b", "b", "b")) {
      assertThat(setbacks.skipsFrom(Optional.of(beat))).isFalse();
      setbacks.noteUnreadableRun();
    }

    assertThat(setbacks.skipsFrom(Optional.of("b"))).isTrue();
  }

  @Test
  void aSkipIsDueUntilAnyLeaderHasComeFurther() {
    setbacks.noteOverdueRun();

    assertThat(setbacks.skipsFrom(Optional.of("a"))).isTrue();
    assertThat(setbacks.skipsFrom(Optional.of("a"))).isTrue();
    assertThat(setbacks.skipsFrom(Optional.of("b"))).isFalse();
  }

  @Test
  void theLagOfAnEarlierTermSkipsNothing() {
    setbacks.noteOverdueRun();
    setbacks.noteAnotherLeader();

    assertThat(setbacks.skipsFrom(Optional.of("a"))).isFalse();
  }
}
