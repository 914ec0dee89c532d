package dev.freshet.core.key;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;

/**
 * Canonical texts for dates and timestamps. Values that a database would round or reinterpret are
 * rejected, because they would give a row a second key that no change invalidates.
 */
final class TemporalKeyFormat {
  private TemporalKeyFormat() {}

  static String date(Object value) {
    LocalDate date = value instanceof LocalDate given ? given : LocalDate.parse(iso(value));
    requireRepresentable(date.atStartOfDay());
    return date.toString();
  }

  static String timestamp(Object value) {
    LocalDateTime time =
        value instanceof LocalDateTime given ? given : LocalDateTime.parse(iso(value));
    requireRepresentable(time);
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
  }

  static String instant(Object value) {
    TemporalAccessor time =
        value instanceof TemporalAccessor given ? given : OffsetDateTime.parse(iso(value));
    return timestamp(LocalDateTime.ofInstant(Instant.from(time), ZoneOffset.UTC)) + "Z";
  }

  /** Accepts the space that SQL puts between date and time. */
  private static String iso(Object value) {
    KeyType.require(value instanceof String);
    return value.toString().replace(' ', 'T');
  }

  private static void requireRepresentable(LocalDateTime time) {
    KeyType.require(
        time.getYear() >= 1
            && time.getYear() <= 9999
            && time.equals(time.truncatedTo(ChronoUnit.MICROS)));
  }
}
