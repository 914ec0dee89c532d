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

/** One kind of database's way to read the rows of many keys, which must have the same types. */
interface RowReader {
  /** Takes the rows of a result. Those of one key come in the query's order. */
  interface RowHandler {
    void add(int keyIndex, byte[] json);
  }

  /** A column, and the part of the key that it must equal. */
  record KeyMatch(String column, int part, boolean folded) {}

  /**
   * An interrupt does not stop a query, so each has a limit of its own. The driver's options may
   * have limited the rows, or asked for a cursor, which a commit would close.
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

  /** Takes, for each parameter, the part of the key that it stands for. */
  void fromQuery(
      NamedParameterQuery query,
      List<Integer> parts,
      List<? extends EncodedKey<?>> keys,
      RowHandler rows)
      throws SQLException, IOException;
}
