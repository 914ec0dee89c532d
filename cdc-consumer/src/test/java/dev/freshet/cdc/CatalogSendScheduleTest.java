package dev.freshet.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.utils.Bytes;
import org.junit.jupiter.api.Test;

class CatalogSendScheduleTest {
  private final CatalogSendSchedule schedule = new CatalogSendSchedule();

  @Test
  void aCatalogIsSentWhenItChangesAndEveryFiveSeconds() {
    assertThat(schedule.takeIfDue(catalog(10), 0)).isTrue();
    assertThat(schedule.takeIfDue(catalog(10), 4_999)).isFalse();
    assertThat(schedule.takeIfDue(catalog(10), 5_000)).isTrue();
    assertThat(schedule.takeIfDue(catalog(11), 5_100)).isTrue();
    assertThat(schedule.takeIfDue(catalog(11), -60_000)).isTrue();
  }

  @Test
  void aLargeCatalogIsRepeatedLessOften() {
    assertThat(schedule.takeIfDue(catalog(100_000), 0)).isTrue();
    assertThat(schedule.takeIfDue(catalog(100_000), 49_999)).isFalse();
    assertThat(schedule.takeIfDue(catalog(100_000), 50_000)).isTrue();
  }

  private static Bytes catalog(int size) {
    return Bytes.wrap(new byte[size]);
  }
}
