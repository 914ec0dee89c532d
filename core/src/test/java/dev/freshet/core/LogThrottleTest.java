package dev.freshet.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class LogThrottleTest {
  private long tick = Long.MAX_VALUE - 5;

  @Test
  void itAllowsOneLineInEachQuietEvenWhenTicksWrapAround() {
    LogThrottle throttle =
        new LogThrottle(
            Duration.ofNanos(10),
            new TimeSource() {
              @Override
              public long tick() {
                return tick;
              }
            });

    assertThat(throttle.tryAcquire()).isTrue();
    assertThat(throttle.tryAcquire()).isFalse();
    tick += 9;
    assertThat(throttle.tryAcquire()).isFalse();
    tick += 1;
    assertThat(throttle.tryAcquire()).isTrue();
    assertThat(throttle.tryAcquire()).isFalse();
  }
}
