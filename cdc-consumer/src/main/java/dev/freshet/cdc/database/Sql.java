package dev.freshet.cdc.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One connection in auto-commit mode. */
record Sql(Connection connection) implements AutoCloseable {
  interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** Loads a query that is kept beside this class. */
  static String load(String file) {
    try {
      return Resources.toString(Resources.getResource(Sql.class, file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<String> texts(ResultSet row, String column) throws SQLException {
    Array array = row.getArray(column);
    return array == null ? List.of() : List.of((String[]) array.getArray());
  }

  void execute(String statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(statements);
    }
  }

  <T> List<T> list(String query, RowReader<T> reader, Object... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(query)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      ResultSet rows = statement.executeQuery();
      List<T> results = new ArrayList<>();
      while (rows.next()) {
        results.add(reader.read(rows));
      }
      return results;
    }
  }

  <T> Optional<T> first(String query, RowReader<T> reader, Object... parameters)
      throws SQLException {
    return list(query, reader, parameters).stream().findFirst();
  }

  /** Runs a query for one value, which is empty if it is NULL. */
  String text(String query, Object... parameters) throws SQLException {
    return first(query, row -> Strings.nullToEmpty(row.getString(1)), parameters).orElseThrow();
  }

  boolean test(String query, Object... parameters) throws SQLException {
    return first(query, row -> row.getBoolean(1), parameters).orElseThrow();
  }

  int majorVersion() throws SQLException {
    return connection.getMetaData().getDatabaseMajorVersion();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
