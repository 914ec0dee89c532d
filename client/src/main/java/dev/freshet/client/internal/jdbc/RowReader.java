package dev.freshet.client.internal.jdbc;

import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableName;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** Reads the rows of many keys from one kind of database. The keys must all have the same types. */
interface RowReader {
  /** Receives the rows of a result. Each key's rows come in the query's order. */
  interface RowHandler {
    void add(int keyIndex, byte[] json);
  }

  /** A column, and the part of the key that it must equal. */
  record KeyMatch(String column, int part, boolean folded) {}

  /**
   * Runs a query with its own timeout, because an interrupt does not stop a query. This also
   * overrides two driver options: a limit on the rows, and a fetch size, whose cursor a commit
   * would close.
   */
  static ResultSet execute(PreparedStatement statement, Duration timeout) throws SQLException {
    statement.setQueryTimeout(seconds(timeout));
    statement.setMaxRows(0);
    statement.setFetchSize(0);
    if (!statement.execute()) {
      throw new SQLException("The query gave no result set; write a SELECT");
    }
    return statement.getResultSet();
  }

  static int seconds(Duration timeout) {
    return (int) timeout.plusMillis(999).toSeconds();
  }

  List<String> primaryKey(TableName table) throws SQLException;

  void fromTable(
      TableName table, List<KeyMatch> matches, List<? extends EncodedKey<?>> keys, RowHandler rows)
      throws SQLException, IOException;

  /**
   * Runs a query for each key. {@code parts} gives, for each parameter, the part of the key that it
   * stands for.
   */
  void fromQuery(
      NamedParameterQuery query,
      List<Integer> parts,
      List<? extends EncodedKey<?>> keys,
      RowHandler rows)
      throws SQLException, IOException;
}
