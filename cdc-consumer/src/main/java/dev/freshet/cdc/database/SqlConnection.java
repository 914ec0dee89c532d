package dev.freshet.cdc.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A JDBC connection in auto-commit mode, with helpers for running statements. */
public record SqlConnection(Connection connection) implements AutoCloseable {
  /** Reads the current row. */
  public interface RowMapper<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** Work that uses the database, and so may throw {@link SQLException}. */
  public interface SqlWork<T> {
    T run() throws SQLException;
  }

  /** Loads SQL from a resource in the package of {@code owner}. */
  public static String load(Class<?> owner, String file) {
    try {
      return Resources.toString(Resources.getResource(owner, file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs statements without parameters. */
  public void execute(String statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(statements);
    }
  }

  /** Runs a statement that returns no rows, and returns how many rows it changed. */
  public int update(String text, Object... parameters) throws SQLException {
    try (PreparedStatement statement = prepare(text, parameters)) {
      return statement.executeUpdate();
    }
  }

  /**
   * Sets the savepoint for {@link #readAndReleaseLocks}. Call this while the transaction holds no
   * lock.
   */
  public void setUnlockedSavepoint() throws SQLException {
    execute("savepoint unlocked");
  }

  /**
   * Runs a read, and then rolls back to the savepoint of {@link #setUnlockedSavepoint} to release
   * the read's locks. A lock that stayed would block a migration, and the application would queue
   * behind the migration.
   */
  public <T> T readAndReleaseLocks(SqlWork<T> reading) throws SQLException {
    try {
      return reading.run();
    } finally {
      execute("rollback to unlocked");
    }
  }

  /** Ends a transaction that has only read. */
  public void rollBack() {
    try {
      execute("rollback");
    } catch (SQLException gone) {
      // The transaction has ended with its connection.
    }
  }

  /** Returns the labels of a result's columns. */
  public static List<String> labels(ResultSetMetaData columns) throws SQLException {
    List<String> labels = new ArrayList<>();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      labels.add(columns.getColumnLabel(i));
    }
    return labels;
  }

  /** Runs a query for all its rows. */
  public <T> List<T> list(String query, RowMapper<T> reader, Object... parameters)
      throws SQLException {
    try (PreparedStatement statement = prepare(query, parameters)) {
      ResultSet rows = statement.executeQuery();
      List<T> results = new ArrayList<>();
      while (rows.next()) {
        results.add(reader.read(rows));
      }
      return results;
    }
  }

  /** Runs a query for all its rows, and groups them by a key. */
  public <K, V> ListMultimap<K, V> grouped(
      String query, RowMapper<K> key, RowMapper<V> value, Object... parameters)
      throws SQLException {
    return ImmutableListMultimap.copyOf(
        list(query, row -> Map.entry(key.read(row), value.read(row)), parameters));
  }

  /** Runs a query for its first row. */
  public <T> Optional<T> first(String query, RowMapper<T> reader, Object... parameters)
      throws SQLException {
    return list(query, reader, parameters).stream().findFirst();
  }

  /** Runs a query for one value. NULL is returned as the empty string. */
  public String text(String query, Object... parameters) throws SQLException {
    return first(query, row -> Strings.nullToEmpty(row.getString(1)), parameters).orElseThrow();
  }

  /** Runs a query for one boolean value. */
  public boolean test(String query, Object... parameters) throws SQLException {
    return first(query, row -> row.getBoolean(1), parameters).orElseThrow();
  }

  /** Returns the server's major version. */
  public int majorVersion() throws SQLException {
    return connection.getMetaData().getDatabaseMajorVersion();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  private PreparedStatement prepare(String text, Object... parameters) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(text);
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    return statement;
  }
}
