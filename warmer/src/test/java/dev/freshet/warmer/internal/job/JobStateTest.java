package dev.freshet.warmer.internal.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobStateTest {
  private static final long NOW = 1_800_000_000_000L;

  @Test
  void aLedgerOfVersion1StillOpensAndAnyOtherStandsForNoRun() {
    String sample = "1 1800000000000 0 3 AAAAAAAA a:BBBBBBBB:x y";

    assertThat(JobState.decode(sample.getBytes(UTF_8)))
        .isEqualTo(new JobState(NOW, 0, 3, "AAAAAAAA", "a:BBBBBBBB:x y"))
        .returns(sample, JobState::encode);
    assertThat(JobState.decode(("2" + sample.substring(1)).getBytes(UTF_8)))
        .isEqualTo(JobState.NONE);
  }

  @Test
  void thePauseDoublesWhileOneRunSetsOffTheNextAndStartsAfreshAfterACalm() {
    JobState ledger = JobState.NONE;
    long now = NOW;
    for (long seconds : List.of(1, 2, 4, 8, 16, 32, 64, 128, 256, 256)) {
      ledger = ledger.restart("g", now).finish(now);
      now += 1_000 * seconds;
      assertThat(ledger.isBackoffOver(now - 1)).isFalse();
      assertThat(ledger.isBackoffOver(now)).isTrue();
    }

    assertThat(ledger.restart("g", now + Duration.ofMinutes(10).toMillis()).streak()).isZero();
  }
}
