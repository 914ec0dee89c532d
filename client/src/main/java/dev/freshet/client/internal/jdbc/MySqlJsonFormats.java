package dev.freshet.client.internal.jdbc;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.freshet.core.sql.MySqlReadSessions;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes MySQL's types as JSON. The session's time zone must be UTC. */
final class MySqlJsonFormats implements RowJsonWriter.JsonFormats {
  private static final Pattern QUOTED_DATE = Pattern.compile("'(\\d{4}-\\d\\d-\\d\\d)'");

  @Override
  public String typeOf(ResultSetMetaData columns, int i) throws SQLException {
    String type = columns.getColumnTypeName(i).toUpperCase(Locale.ROOT).replace(" UNSIGNED", "");
    return type.equals("BIT") && columns.getPrecision(i) == Long.SIZE ? "BIT(64)" : type;
  }

  @Override
  public void write(JsonGenerator json, ResultSet row, int i, String type)
      throws SQLException, IOException {
    switch (type) {
      case "BINARY",
          "VARBINARY",
          "TINYBLOB",
          "BLOB",
          "MEDIUMBLOB",
          "LONGBLOB",
          "GEOMETRY",
          "POINT",
          "LINESTRING",
          "POLYGON",
          "MULTIPOINT",
          "MULTILINESTRING",
          "MULTIPOLYGON",
          "GEOMETRYCOLLECTION",
          "VECTOR" -> {
        byte[] bytes = row.getBytes(i);
        if (bytes == null) {
          json.writeNull();
        } else {
          json.writeBinary(bytes);
        }
      }
      // By default, the drivers call a TINYINT(1) a BIT or a BOOLEAN.
      case "BIT",
          "BOOLEAN",
          "TINYINT",
          "SMALLINT",
          "MEDIUMINT",
          "INT",
          "INTEGER",
          "BIGINT",
          "DECIMAL" ->
          json.writeNumber(row.getBigDecimal(i));
      // The drivers read a BIT(64) into a long, so its highest bit becomes the sign.
      case "BIT(64)" -> {
        BigDecimal bits = row.getBigDecimal(i);
        json.writeNumber(bits == null ? null : Long.toUnsignedString(bits.longValue()));
      }
      // With padCharsWithSpace, Connector/J pads a string but not a stream.
      case "CHAR" -> json.writeString(readFully(row.getCharacterStream(i)));
      case "DATE" -> json.writeString(date(row, i));
      case "DATETIME", "TIMESTAMP" -> {
        Object time = MySqlReadSessions.time(row, i);
        json.writeString(
            time instanceof LocalDateTime real
                ? DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(real)
                    + (type.equals("TIMESTAMP") ? "Z" : "")
                : trimmed((String) time));
      }
      default -> writeText(json, row, i, type);
    }
  }

  private static void writeText(JsonGenerator json, ResultSet row, int i, String type)
      throws SQLException, IOException {
    String text = row.getString(i);
    if (text == null) {
      json.writeNull();
      return;
    }
    switch (type) {
      case "FLOAT" -> json.writeNumber(row.getFloat(i));
      case "DOUBLE" -> json.writeNumber(row.getDouble(i));
      case "YEAR" -> json.writeNumber(row.getInt(i));
      case "JSON" -> json.writeRawValue(text);
      case "TIME" -> json.writeString(trimmed(text));
      default -> json.writeString(text);
    }
  }

  /**
   * Reads a date as text. In a binary row, MariaDB's driver throws for a date such as 2024-00-00,
   * and only the exception's message holds the date.
   */
  private static @Nullable String date(ResultSet row, int i) throws SQLException {
    try {
      return row.getString(i);
    } catch (SQLDataException refusal) {
      Matcher quoted = QUOTED_DATE.matcher(String.valueOf(refusal.getMessage()));
      if (quoted.find()) {
        return quoted.group(1);
      }
      throw refusal;
    }
  }

  private static @Nullable String readFully(@Nullable Reader text) throws IOException {
    if (text == null) {
      return null;
    }
    StringWriter whole = new StringWriter();
    text.transferTo(whole);
    return whole.toString();
  }

  /**
   * Removes trailing zeros from a fraction of a second, because their number depends on the driver.
   */
  private static @Nullable String trimmed(@Nullable String time) {
    return time == null || !time.contains(".") ? time : time.replaceFirst("\\.?0*$", "");
  }
}
