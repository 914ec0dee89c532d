package dev.freshet.cdc.mysql.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import dev.freshet.core.key.KeyShape;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;

/**
 * One column of one row, as the binlog stores it. The value is decoded only if a cache needs the
 * column. Decoding does not validate: a date such as 31 February simply becomes that text.
 */
public final class BinlogColumnValue {
  /**
   * A longer value cannot be a key. Such a value is not kept, and counts as changed by every
   * update.
   */
  static final int MAX_BYTES = 4 * KeyShape.MAX_KEY_BYTES;

  private static final BinlogColumnFormat NO_FORMAT =
      new BinlogColumnFormat(BinlogColumnFormat.StorageKind.OTHER, 0, 0, 0, 0);

  /** SQL's NULL. */
  public static final BinlogColumnValue NULL = new BinlogColumnValue(NO_FORMAT, new byte[0]);

  /** A value that is too long, or that the session's {@code binlog_row_image} left out. */
  public static final BinlogColumnValue UNKNOWN = new BinlogColumnValue(NO_FORMAT, new byte[0]);

  private final BinlogColumnFormat format;
  private final byte[] stored;

  BinlogColumnValue(BinlogColumnFormat format, byte[] stored) {
    this.format = format;
    this.stored = stored;
  }

  /**
   * Returns the content of a text or binary column; empty for any other type, or if the value is
   * compressed.
   */
  public Optional<byte[]> bytes() {
    if (format.kind() == BinlogColumnFormat.StorageKind.BYTES) {
      return Optional.of(stored);
    } else if (format.kind() != BinlogColumnFormat.StorageKind.COMPRESSED_BYTES) {
      return Optional.empty();
    }
    // A short value is stored uncompressed, after a zero byte. The empty value has no such byte.
    return stored.length == 0 || stored[0] == 0
        ? Optional.of(Arrays.copyOfRange(stored, Math.min(1, stored.length), stored.length))
        : Optional.empty();
  }

  /**
   * Returns a number or a time as keys spell it, or an enum's position counting from 1. For any
   * other type, returns a text that is equal only for equal values.
   *
   * @param unsigned whether an integer column is unsigned, which the binlog does not say
   */
  public String text(boolean unsigned) {
    return switch (format.kind()) {
      case INTEGER -> unsigned ? Long.toUnsignedString(littleEndian()) : Long.toString(signed());
      case ENUM -> Long.toString(littleEndian());
      case DECIMAL ->
          // The library changes the array that it is given.
          AbstractRowsEventDataDeserializer.asBigDecimal(
                  format.precision(), format.scale(), stored.clone())
              .toPlainString();
      case DATE -> date(littleEndian() >> 9, (littleEndian() >> 5) & 15, littleEndian() & 31);
      case DATETIME -> dateTime();
      case TIMESTAMP -> instant(bigEndian(0, 4), microseconds(4));
      case OLD_DATETIME -> oldDateTime();
      case OLD_TIMESTAMP -> instant(littleEndian(), 0);
      case BYTES, COMPRESSED_BYTES, OTHER -> HexFormat.of().formatHex(stored);
    };
  }

  int length() {
    return stored.length;
  }

  /**
   * Decodes a DATETIME. After a sign bit come 17 bits of year * 13 + month, 5 bits of day, 5 of
   * hour, 6 of minute and 6 of second.
   */
  private String dateTime() {
    long bits = bigEndian(0, 5);
    long months = (bits >> 22) & 0x1_FFFF;
    return date(months / 13, months % 13, (bits >> 17) & 31)
        + time((bits >> 12) & 31, (bits >> 6) & 63, bits & 63, microseconds(5));
  }

  /** Decodes an old DATETIME, which is a number with the decimal digits YYYYMMDDhhmmss. */
  private String oldDateTime() {
    long date = littleEndian() / 1_000_000;
    long time = littleEndian() % 1_000_000;
    return date(date / 10_000, date / 100 % 100, date % 100)
        + time(time / 10_000, time / 100 % 100, time % 100, 0);
  }

  private static String instant(long seconds, long microseconds) {
    if (seconds == 0 && microseconds == 0) {
      return date(0, 0, 0) + time(0, 0, 0, 0) + "Z";
    }
    LocalDateTime utc = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
    return utc.toLocalDate()
        + time(utc.getHour(), utc.getMinute(), utc.getSecond(), microseconds)
        + "Z";
  }

  private static String date(long year, long month, long day) {
    return String.format(Locale.ROOT, "%04d-%02d-%02d", year, month, day);
  }

  private static String time(long hour, long minute, long second, long microseconds) {
    return String.format(Locale.ROOT, "T%02d:%02d:%02d.%06d", hour, minute, second, microseconds);
  }

  /** Each byte after the whole seconds holds two more digits of the fraction. */
  private long microseconds(int from) {
    long fraction = bigEndian(from, stored.length);
    for (int bytes = stored.length - from; bytes < 3; bytes++) {
      fraction *= 100;
    }
    return fraction;
  }

  private long signed() {
    int unusedBits = Long.SIZE - Byte.SIZE * stored.length;
    return littleEndian() << unusedBits >> unusedBits;
  }

  private long littleEndian() {
    long number = 0;
    for (int i = stored.length - 1; i >= 0; i--) {
      number = number << Byte.SIZE | Byte.toUnsignedLong(stored[i]);
    }
    return number;
  }

  private long bigEndian(int from, int to) {
    long number = 0;
    for (int i = from; i < to; i++) {
      number = number << Byte.SIZE | Byte.toUnsignedLong(stored[i]);
    }
    return number;
  }
}
