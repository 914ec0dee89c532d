package dev.freshet.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.Dialect;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * Reads keys from MySQL or MariaDB. A union would change the columns' types and drop a query's
 * order, and MariaDB has no lateral join. So a query runs once for each key.
 */
record MySqlRows(
    Connection connection, boolean carriesUnicode, MySqlStatements statements, Duration timeout)
    implements RowSource {
  /** Each row is compared with each key of its statement. */
  private static final int KEYS_PER_STATEMENT = 100;

  @Override
  public List<String> primaryKey(TableName table) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement(
            "show keys from " + Dialect.MYSQL.name(table) + " where key_name = 'PRIMARY'")) {
      ResultSet rows = RowSource.execute(statement, timeout);
      List<String> columns = new ArrayList<>();
      while (rows.next()) {
        columns.add(rows.getString("column_name"));
      }
      return columns;
    }
  }

  /**
   * Several spellings may find one row, so the server says whose it is, in a 1 or a 0 for each key.
   */
  @Override
  public void fromTable(
      TableName table, List<Match> matches, List<? extends Key<?>> keys, Rows rows)
      throws SQLException, IOException {
    List<Integer> parts = matches.stream().map(Match::part).toList();
    for (int from = 0; from < keys.size(); from += KEYS_PER_STATEMENT) {
      List<? extends Key<?>> batch =
          keys.subList(from, Math.min(keys.size(), from + KEYS_PER_STATEMENT));
      List<String> tests = batch.stream().map(key -> test(matches, key)).toList();
      String sql =
          "select concat(%s), freshet_row.* from %s freshet_row where %s limit %d"
              .formatted(
                  String.join(", ", tests),
                  Dialect.MYSQL.name(table),
                  String.join(" or ", tests),
                  batch.size() + 1);
      try (MySqlStatements.Runner runner = statements.on(connection, timeout)) {
        ResultSet result =
            runner.query(
                sql, statement -> bind(statement, bind(statement, 1, parts, batch), parts, batch));
        RowJson json = new RowJson(result, 2, new MySqlForms());
        while (result.next()) {
          String owners = result.getString(1);
          byte[] row = json.current();
          for (int i = owners.indexOf('1'); i >= 0; i = owners.indexOf('1', i + 1)) {
            rows.add(from + i, row);
          }
        }
      }
    }
  }

  @Override
  public void fromQuery(Query query, List<Integer> parts, List<? extends Key<?>> keys, Rows rows)
      throws SQLException, IOException {
    try (MySqlStatements.Runner runner = statements.on(connection, timeout)) {
      for (int i = 0; i < keys.size(); i++) {
        Key<?> key = keys.get(i);
        String sql = query.sql(position -> expression(key, parts.get(position)));
        ResultSet result =
            runner.query(
                MySqlStatements.withoutTruncation(sql, timeout),
                statement -> bind(statement, 1, parts, List.of(key)));
        RowJson json = new RowJson(result, 1, new MySqlForms());
        while (result.next()) {
          rows.add(i, json.current());
        }
      }
    }
  }

  private String test(List<Match> matches, Key<?> key) {
    return matches.stream()
        .map(match -> Dialect.MYSQL.quote(match.column()) + " = " + expression(key, match.part()))
        .collect(joining(" and ", "(", ")"));
  }

  private String expression(Key<?> key, int part) {
    return canBind(key, part)
        ? "?"
        : "_utf8mb4 x'" + HexFormat.of().formatHex(key.part(part).getBytes(UTF_8)) + "'";
  }

  /**
   * A driver that is set to a narrow encoding would send "?" for a character, and find another row.
   */
  private boolean canBind(Key<?> key, int part) {
    return carriesUnicode || key.part(part).chars().allMatch(character -> character < 128);
  }

  /** Returns the index of the next parameter. */
  private int bind(
      PreparedStatement statement, int first, List<Integer> parts, List<? extends Key<?>> keys)
      throws SQLException {
    int index = first;
    for (Key<?> key : keys) {
      for (int part : parts) {
        if (canBind(key, part)) {
          Dialect.MYSQL.bind(statement, index++, key.type(part), key.part(part));
        }
      }
    }
    return index;
  }
}
