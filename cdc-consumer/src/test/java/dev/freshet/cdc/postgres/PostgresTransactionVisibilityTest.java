package dev.freshet.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresTransactionVisibilityTest {
  @ParameterizedTest
  @CsvSource({
    "'10:20:10,15', 9, true",
    "'10:20:10,15', 15, false",
    "'10:20:10,15', 19, true",
    "'10:20:10,15', 20, false",
    // Just after the 32-bit ids have wrapped, and just before.
    "'4294967290:4294967301:4294967290', 4294967289, true",
    "'4294967290:4294967301:4294967290', 4294967290, false",
    "'4294967290:4294967301:4294967290', 4, true",
    "'4294967290:4294967301:4294967290', 5, false",
    "'8589934590:8589934590:', 3, false"
  })
  void aLoggedIdIsPlacedInTheRightEpoch(String snapshot, long logged, boolean visible) {
    assertThat(PostgresTransactionVisibility.parse(snapshot).test(logged)).isEqualTo(visible);
  }
}
