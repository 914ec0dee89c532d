package dev.freshet.client.internal.jdbc;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Writes rows as JSON, in the forms that docs/client.md lists. The bytes depend on the rows alone:
 * not on the JVM's time zone, nor on whether the driver fetched text or binary.
 */
final class RowJsonWriter {
  private static final JsonFactory JSON =
      JsonFactory.builder().enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN).build();

  /** Writes one kind of database's column types as JSON. */
  interface JsonFormats {
    String typeOf(ResultSetMetaData columns, int i) throws SQLException;

    void write(JsonGenerator json, ResultSet row, int i, String type)
        throws SQLException, IOException;
  }

  private final JsonFormats formats;
  private final ResultSet rows;
  private final int firstColumn;
  private final List<String> labels = new ArrayList<>();
  private final List<String> types = new ArrayList<>();

  /** Leaves out the columns before {@code firstColumn}, which counts from 1. */
  RowJsonWriter(ResultSet rows, int firstColumn, JsonFormats formats) throws SQLException {
    this.formats = formats;
    this.rows = rows;
    this.firstColumn = firstColumn;
    ResultSetMetaData columns = rows.getMetaData();
    Set<String> taken = new HashSet<>();
    for (int i = firstColumn; i <= columns.getColumnCount(); i++) {
      String label = columns.getColumnLabel(i);
      // A join may return a column name twice, but a JSON object can hold each name only once.
      for (int n = 2; !taken.add(label); n++) {
        label = columns.getColumnLabel(i) + "_" + n;
      }
      labels.add(label);
      types.add(formats.typeOf(columns, i));
    }
  }

  /** Writes the current row as an object. */
  byte[] current() throws SQLException, IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = JSON.createGenerator(bytes)) {
      json.writeStartObject();
      for (int i = 0; i < labels.size(); i++) {
        json.writeFieldName(labels.get(i));
        formats.write(json, rows, firstColumn + i, types.get(i));
      }
      json.writeEndObject();
    }
    return bytes.toByteArray();
  }
}
