package dev.freshet.client.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonFormat;
import dev.freshet.client.Codec;
import java.io.IOException;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Calendar;
import java.util.Date;
import java.util.List;
import java.util.TimeZone;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Dates and times come out as JDBC gives them, whatever the JVM's zone is. */
class JsonTimeZoneCheckTest {
  private final TimeZone original = TimeZone.getDefault();

  record Legacy(java.sql.Date day, Timestamp at, Date plain, Calendar calendar, Timestamp zoned) {}

  record Formatted(@JsonFormat(pattern = "yyyy-dd-MM", timezone = "UTC") Date day) {}

  @AfterEach
  void restoreZone() {
    TimeZone.setDefault(original);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTC", "America/New_York", "Asia/Kolkata"})
  void theOldDateClassesAreInTheJvmsZone(String zone) throws IOException {
    TimeZone.setDefault(TimeZone.getTimeZone(zone));
    Codec<Legacy> codec = Codec.json(Legacy.class);
    Timestamp noon = Timestamp.valueOf("2024-03-10 12:30:00");

    Legacy row =
        codec.decode(
            """
            {"day": "2024-02-29", "at": "2024-03-10T12:30:00.000005", "plain": "2024-03-10T12:30:00",
             "calendar": "2024-03-10T12:30:00", "zoned": "2024-03-10T12:30:00.000005Z"}
            """
                .getBytes(UTF_8));

    assertThat(row.day()).hasToString("2024-02-29");
    assertThat(row.at()).hasToString("2024-03-10 12:30:00.000005");
    assertThat(List.of(row.plain().toInstant(), row.calendar().toInstant()))
        .containsOnly(noon.toInstant());
    assertThat(row.zoned().toInstant()).isEqualTo("2024-03-10T12:30:00.000005Z");
    assertThat(codec.decode(codec.encode(row)).day()).hasToString("2024-02-29");
  }

  @ParameterizedTest
  @ValueSource(classes = {LocalDate.class, LocalDateTime.class})
  void aValueWithAZoneIsRefusedForALocalType(Class<?> type) {
    assertThatThrownBy(() -> Codec.json(type).decode("\"2024-03-10T23:30:00Z\"".getBytes(UTF_8)))
        .hasMessageContaining("use Instant or OffsetDateTime");
  }

  @ParameterizedTest
  @ValueSource(classes = {java.sql.Date.class, Timestamp.class})
  void infinityIsRefusedForTheOldDateClasses(Class<?> type) {
    assertThatThrownBy(() -> Codec.json(type).decode("\"+999999999-12-31\"".getBytes(UTF_8)))
        .hasMessageContaining("does not fit");
  }

  @Test
  void aPropertysOwnFormatIsKept() throws IOException {
    Formatted row = Codec.json(Formatted.class).decode("{\"day\": \"2024-01-02\"}".getBytes(UTF_8));

    assertThat(row.day().toInstant()).isEqualTo("2024-02-01T00:00:00Z");
  }
}
