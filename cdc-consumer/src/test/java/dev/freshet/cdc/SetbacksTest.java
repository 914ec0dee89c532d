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
      assertThat(setbacks.skipsFrom(Optional.of(beat), false)).isFalse();
      setbacks.noteUnreadableRun();
    }

    assertThat(setbacks.skipsFrom(Optional.of("b"), false)).isTrue();
  }

  @Test
  void aSkipIsDueUntilAnyLeaderHasComeFurther() {
    assertThat(setbacks.skipsFrom(Optional.of("a"), true)).isTrue();
    assertThat(setbacks.skipsFrom(Optional.of("a"), false)).isTrue();
    assertThat(setbacks.skipsFrom(Optional.of("b"), false)).isFalse();
  }
}
