package dev.freshet.warmer.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.InvalidSettingsException;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.warmer.internal.keys.WarmSettingsSection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The {@code warm} section, and the timetable that follows from it. */
class WarmingScheduleTest {
  private static final String BERLIN = "{cron: 0 5 * * *, zone: Europe/Berlin, at-start: no}";

  @TempDir Path folder;

  @Test
  void defaultsAreThoseOfTheManual() throws IOException {
    WarmSettingsSection usual =
        new WarmSettingsSection(
            true,
            Optional.empty(),
            true,
            true,
            Optional.empty(),
            OptionalInt.empty(),
            OptionalInt.of(10_000));

    assertThat(read("true")).isEqualTo(usual).isEqualTo(read("{}"));
    assertThat(read("false").declared()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {crom: x}                          | :4: caches.c.warm.crom: unknown setting. Did you mean 'cron'?
          {cron: 0 0 5 * * *}                | expected minute, hour, day, month and weekday
          {cron: 0 0 30 2 *}                 | never comes round
          {cron: 0 5 * * *, zone: Berlin}    | expected a time zone such as Europe/Berlin
          {zone: UTC}                        | means nothing without `cron`
          {top: 0}                           | expected a whole number from 1 to 100000
          {top: 5, keys: select 1}           | cannot be combined with `keys`
          {keys: 'select 1 where :id'}       | takes no parameters
          {keys: 'select 1; drop table t'}   | expected one statement
          {rate: fast}                       | expected off, or a number a second
          0 5 * * *                          | expected true, or settings such as {cron:
          """)
  void aMistakeGetsItsLineAndCause(String section, String message) {
    assertThatThrownBy(() -> read(section))
        .isInstanceOf(InvalidSettingsException.class)
        .hasMessageContaining(message);
  }

  @Test
  void theScheduleFollowsItsZoneAcrossAChangeOfClocks() throws IOException {
    WarmingSchedule schedule = new WarmingSchedule(read(BERLIN), at("2027-03-26T12:00"));

    assertThat(schedule.isDue(0, at("2027-03-27T03:59"))).isFalse();
    assertThat(schedule.isDue(0, at("2027-03-27T04:00"))).isTrue();
    assertThat(schedule.isDue(at("2027-03-27T04:00"), at("2027-03-28T02:59"))).isFalse();
    assertThat(schedule.isDue(at("2027-03-27T04:00"), at("2027-03-28T03:00"))).isTrue();
  }

  @Test
  void oneRunMakesUpForMissedTimesAndALostLedgerCausesNone() throws IOException {
    long now = at("2027-01-09T12:00");
    WarmingSchedule schedule = new WarmingSchedule(read(BERLIN), now);

    assertThat(schedule.isDue(at("2027-01-01T04:00"), now)).isTrue();
    assertThat(schedule.isDue(now, now + 1)).isFalse();
    assertThat(schedule.isDue(0, now + 2)).isFalse();
  }

  @Test
  void anyRunThatBeganAfterAWarmersStartServesAsItsOwn() throws IOException {
    WarmingSchedule schedule = new WarmingSchedule(read("true"), 1_000);

    assertThat(schedule.isDue(999, 2_000)).isTrue();
    assertThat(schedule.isDue(1_001, 2_000)).isFalse();
  }

  private WarmSettingsSection read(String section) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("freshet.yaml"),
            "name: shop\nredis: {uri: 'redis://127.0.0.1'}\ncaches:\n  c: {table: t, warm: %s}"
                .formatted(section));
    DeploymentSettings deployment = DeploymentSettings.read(SettingsFile.open(file));
    return WarmSettingsSection.read(deployment.warming("c"), deployment.cache("c"));
  }

  private static long at(String utc) {
    return Instant.parse(utc + ":00Z").toEpochMilli();
  }
}
