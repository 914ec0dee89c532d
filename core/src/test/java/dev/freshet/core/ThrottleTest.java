package dev.freshet.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private long tick = Long.MAX_VALUE - 5;

  @Test
  void itAllowsOneLineInEachQuietEvenWhenTicksWrapAround() {
    Throttle throttle =
        new Throttle(
            Duration.ofNanos(10),
            new Time() {
              @Override
              public long tick() {
                return tick;
              }
            });

    assertThat(throttle.allows()).isTrue();
    assertThat(throttle.allows()).isFalse();
    tick += 9;
    assertThat(throttle.allows()).isFalse();
    tick += 1;
    assertThat(throttle.allows()).isTrue();
    assertThat(throttle.allows()).isFalse();
  }
}
