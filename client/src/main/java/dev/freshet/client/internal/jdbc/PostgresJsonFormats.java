package dev.freshet.client.internal.jdbc;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import org.jspecify.annotations.Nullable;

/** Writes PostgreSQL's types as JSON. */
final class PostgresJsonFormats implements RowJsonWriter.JsonFormats {
  /** Stands for every array type, whatever its name. */
  private static final String ARRAY = "[]";

  private static final String END_OF_DAY = "24:00:00";

  @Override
  public String typeOf(ResultSetMetaData columns, int i) throws SQLException {
    return columns.getColumnType(i) == Types.ARRAY ? ARRAY : columns.getColumnTypeName(i);
  }

  @Override
  public void write(JsonGenerator json, ResultSet row, int i, String type)
      throws SQLException, IOException {
    String text = row.getString(i);
    if (text == null) {
      json.writeNull();
      return;
    }
    switch (type) {
      case ARRAY -> writeElements(json, row.getArray(i));
      case "int2", "int4", "int8", "smallserial", "serial", "bigserial", "oid" ->
          json.writeNumber(row.getLong(i));
      case "float4" -> json.writeNumber(row.getFloat(i));
      case "float8" -> json.writeNumber(row.getDouble(i));
      case "numeric" -> writeNumeric(json, text);
      case "bool" -> json.writeBoolean(row.getBoolean(i));
      case "bytea" -> json.writeBinary(row.getBytes(i));
      case "json", "jsonb" -> json.writeRawValue(text);
      case "date" -> json.writeString(row.getObject(i, LocalDate.class).toString());
      case "time" ->
          json.writeString(
              DateTimeFormatter.ISO_LOCAL_TIME.format(row.getObject(i, LocalTime.class)));
      case "timetz" ->
          json.writeString(DateTimeFormatter.ISO_OFFSET_TIME.format(timeWithZone(row, i, text)));
      case "timestamp" ->
          json.writeString(
              DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(row.getObject(i, LocalDateTime.class)));
      case "timestamptz" -> json.writeString(inUtc(row.getObject(i, OffsetDateTime.class)));
      // For these types, getString depends on whether the row is text or binary; getObject does
      // not.
      case "point", "box" -> json.writeString(row.getObject(i).toString());
      default -> json.writeString(text);
    }
  }

  private void writeElements(JsonGenerator json, Array array) throws SQLException, IOException {
    // The driver cannot make a result set of an oid array from a binary row.
    if (array.getBaseTypeName().equals("oid")) {
      writeOids(json, array.getArray());
      return;
    }
    json.writeStartArray();
    try (ResultSet elements = array.getResultSet()) {
      String type = typeOf(elements.getMetaData(), 2);
      while (elements.next()) {
        write(json, elements, 2, type);
      }
    }
    json.writeEndArray();
  }

  private static void writeOids(JsonGenerator json, @Nullable Object oids) throws IOException {
    if (oids instanceof Object[] elements) {
      json.writeStartArray();
      for (Object element : elements) {
        writeOids(json, element);
      }
      json.writeEndArray();
    } else {
      json.writeObject(oids);
    }
  }

  private static void writeNumeric(JsonGenerator json, String text) throws IOException {
    if (text.equals("NaN") || text.endsWith("Infinity")) {
      json.writeString(text);
    } else {
      json.writeNumber(new BigDecimal(text).toPlainString());
    }
  }

  /**
   * Handles 24:00 specially, because the driver returns it as Java's latest time and drops the
   * offset.
   */
  private static OffsetTime timeWithZone(ResultSet row, int i, String text) throws SQLException {
    return text.startsWith(END_OF_DAY)
        ? LocalTime.MAX.atOffset(ZoneOffset.of(text.substring(END_OF_DAY.length())))
        : row.getObject(i, OffsetTime.class);
  }

  /**
   * Formats a time in UTC. The driver returns infinity as the type's minimum or maximum, which
   * would overflow if it were converted to UTC.
   */
  private static String inUtc(OffsetDateTime time) {
    boolean infinite = time.equals(OffsetDateTime.MAX) || time.equals(OffsetDateTime.MIN);
    return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(
        infinite
            ? time.withOffsetSameLocal(ZoneOffset.UTC)
            : time.withOffsetSameInstant(ZoneOffset.UTC));
  }
}
