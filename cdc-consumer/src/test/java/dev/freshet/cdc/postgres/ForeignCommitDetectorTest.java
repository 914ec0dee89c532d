package dev.freshet.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForeignCommitDetectorTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          false | 10:10:    | 10:10:
          false | 10:10:    | 11:11:
          false | 7:10:7    | 7:11:7
          false | 9:9:      | 9:11:9
          true  | 10:10:    | 12:12:
          true  | 7:10:7,8  | 7:10:7
          true  | 10:10:    | 9000000000:9000000000:
          """)
  void onlyTheEndOfAnotherTransactionThanABeatCounts(boolean counts, String before, String after) {
    BeatTransactionLog beats = new BeatTransactionLog();
    beats.add(10);

    assertThat(ForeignCommitDetector.anyBetween(before, after, beats)).isEqualTo(counts);
  }
}
