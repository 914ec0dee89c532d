package dev.freshet.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class LogLagTrackerTest {
  private final LogLagTracker lag = new LogLagTracker();

  @Test
  void itIsTheBeatsThatAreCommittedAndNotPublished() {
    assertThat(lag.update(10, 9, false)).isEqualTo(Duration.ofMillis(100));
    assertThat(lag.update(40, 10, false)).isEqualTo(Duration.ofSeconds(3));
    assertThat(lag.update(41, 41, false)).isZero();
  }

  @Test
  void aWaitNeitherAddsToItNorEndsIt() {
    assertThat(lag.update(20, 10, false)).isEqualTo(Duration.ofSeconds(1));
    for (int beat = 21; beat <= 100; beat++) {
      assertThat(lag.update(beat, 10, true)).isEqualTo(Duration.ofSeconds(1));
    }
    assertThat(lag.update(101, 11, false)).isEqualTo(Duration.ofMillis(1_100));
  }
}
